import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { downloadLimit, hostScript, runWithRetries, scriptStep, systemOf } from "../../../src/converge/index.js";
import type { Machine, Planning, Release, Secrets, StagingStep, Step, Target } from "../../../src/converge/index.js";
import { fingerprint } from "../../../src/hash.js";
import { mirrorAdvice, packagesPlugin, pluginFor } from "../../../src/hermes/packages.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { isSecretRef } from "../../../src/secrets/reference.js";
import { quote, sh } from "../../../src/shell.js";
import { inSandbox } from "../../sandbox/host/run.js";
import { imageInstallScript, pruneImages } from "./image.js";
import { identityOf } from "./installed.js";

/** A release with its download cache. The installer's may also hold Node and a browser. */
const megabytesNeeded = { pypi: 1000, installer: 2000 };

export function install(release: Release, { machine, layout, secrets }: Planning): StagingStep {
  const doing = `installing Hermes ${release.version}`;
  return {
    makes: layout.releases,
    doing,
    run(host) {
      const exports = installExports(release, secrets);
      // Never reused: a venv cannot be moved, and a damaged release may be the one that is serving.
      const folder = `${layout.releases}/${release.version}-${randomBytes(4).toString("hex")}`;
      if (release.method === "docker") {
        return runWithRetries(host, doing, imageInstallScript(release, folder, exports, { machine, layout }));
      }
      const build = installScript(release, folder, megabytesNeeded[release.method]);
      return runWithRetries(host, doing, [...exports, installTools(machine), build].join("\n"));
    },
  };
}

export function installExports(release: Pick<Release, "installEnv"> | undefined, secrets: Secrets): string[] {
  return Object.entries(release?.installEnv ?? {}).map(
    ([name, value]) => `export ${name}=${quote(isSecretRef(value) ? secrets.valueOf(value.secret) : value)}`,
  );
}

export function installTools(machine: Machine): string {
  return hostScript("hermes/install-tools", { system: systemOf(machine) });
}

function installScript(release: Release, folder: string, megabytes: number): string {
  const { browser, computerUse, desktop, branch, packages = [] } = release.options ?? {};
  const upstream = hostScript("hermes/install-upstream", {
    release: folder,
    commit: release.commit ?? "",
    installer: release.installer ?? "",
    installer_sha256: release.installerSha256 ?? "",
    branch: branch ?? "",
    browser: String(browser ?? ""),
    computer_use: String(computerUse ?? ""),
    desktop: String(desktop ?? ""),
  });
  const withManager = hostScript("hermes/install-pm", {
    mirror_advice: mirrorAdvice,
    packages_plugin: pluginFor(packages),
  });
  const build = hostScript("hermes/install", {
    identity: identityOf(release),
    version: release.version,
    method: release.method,
    megabytes: String(megabytes),
    extras: release.extras.join(","),
    modules: release.modules.join(","),
    packages: packages.join("\n"),
  });
  return [upstream, withManager, build].join("\n");
}

/** Lets a newer release rewrite a home's config. Hermes drops the comments as it does, so a copy is kept. */
export function migrate(releaseFolder: string, home: string, configs: string[]): Step {
  const doing = "migrating the config";
  return {
    doing,
    async run(host) {
      for (const folder of configs) await host.run(doing, migration(host.target, releaseFolder, home, folder));
    },
  };
}

/** The same for a folder that the swap has just moved. The guard can put its files back. */
export function migrateInSwap(target: Target, releaseFolder: string, home: string, folder: string): string {
  const files = [`${folder}/config.yaml`, `${folder}/.env`];
  const remember = files.map((path) => sh`remember_shared ${fingerprint(path)} ${path}`);
  return [...remember, "flush_originals", migration(target, releaseFolder, home, folder)].join("\n");
}

function migration(target: Target, releaseFolder: string, home: string, folder: string): string {
  const profile = folder === home ? defaultProfile : posix.basename(folder);
  const command = sh`env HERMES_HOME=${home} HERMES_DISABLE_LAZY_INSTALLS=1 ${releaseFolder}/hermes -p ${profile} config migrate`;
  return `${sh`keep_copy ${folder}/config.yaml`}\n${inSandbox(target, profile, command, releaseFolder)} </dev/null >&2`;
}

export function prune(keep: string[], home = ""): Step {
  const script = hostScript("hermes/prune", { keep: keep.join(" "), home, packages_link: `plugins/${packagesPlugin}` });
  return scriptStep("removing old releases", `${script}\n${pruneImages()}`, downloadLimit);
}
