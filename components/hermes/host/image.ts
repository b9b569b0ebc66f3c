// A release that is an image: a folder like any other release's, whose programs run containers.
import { hostScript, systemOf, type Release, type Site } from "../../../src/converge/index.js";
import { identityOf } from "./installed.js";

/** `exports` reach the pull alone, and so no container. */
export function imageInstallScript(
  release: Release,
  folder: string,
  exports: string[],
  { machine, layout }: Site,
): string {
  const { image = "", version, modules, hermesHome, options } = release;
  const variables = options?.variables?.join(" ") ?? "";
  const runner = [
    hostScript("hermes/docker", { fleet: layout.root }),
    hostScript("hermes/container", { release: folder, image, variables }),
  ];
  return [
    ["export_install_env() {", ...exports, ":; }"].join("\n"),
    hostScript("hermes/docker"),
    hostScript("hermes/install-image", {
      system: systemOf(machine),
      release: folder,
      identity: identityOf(release),
      version,
      image,
      modules: modules.join(","),
      hermes_home: hermesHome,
      runner: runner.join("\n"),
    }),
  ].join("\n");
}

export function pruneImages(): string {
  return `${hostScript("hermes/docker")}\nprune_images`;
}
