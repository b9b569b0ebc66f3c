import { layoutOf } from "../../src/converge/layout.js";
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import type { Service } from "../service/service.js";
import type { Place } from "../spec/feature.js";
import { sandboxNameOf } from "./confinement.js";
import { launcherOf } from "./mechanism.js";

type Site = Pick<Place, "machine" | "sandboxes">;

/** The service as it is started: by its sandbox's launcher, if it names a sandbox that is not off. */
export function confined(service: Service, { machine, sandboxes = {} }: Site): Service {
  const { sandbox: name, gateway, command, watches = [] } = service;
  if (!name || !Object.hasOwn(sandboxes, name)) return service;
  const { network } = sandboxes[name]!;
  const listens = network ? (gateway ? network.listens : dashboardListener(command)) : [];
  const launcher = launcherOf(name, machine);
  return {
    ...service,
    command: ["/bin/sh", launcher, service.name, listens.join(",") || "-", ...command],
    watches: [...watches, launcher],
  };
}

export function runsHermes([program]: string[], { machine }: Site): boolean {
  const commands = ["hermes", "hermes-acp", "hermes-agent"].map((name) => `${machine.home}/.local/bin/${name}`);
  return [...commands, layoutOf(machine).hermes].includes(program!);
}

/** The sandbox for an operator's own service: that of the profile which it runs, if it runs Hermes at all. */
export function sandboxOfCommand(command: string[], site: Site): string | undefined {
  if (!runsHermes(command, site)) return undefined;
  return sandboxNameOf(site.sandboxes, optionIn(command, "-p", "--profile") ?? defaultProfile);
}

function dashboardListener(command: string[]): string[] {
  const port = optionIn(command, "--port") ?? (command.includes("dashboard") ? "9119" : undefined);
  return port ? [`${optionIn(command, "--host") ?? "127.0.0.1"}:${port}`] : [];
}

function optionIn(command: string[], ...flags: string[]): string | undefined {
  const words = command.flatMap((word) => /^(--[\w-]+)=(.*)$/.exec(word)?.slice(1) ?? word);
  const index = words.findIndex((word) => flags.includes(word));
  return index < 0 ? undefined : words[index + 1];
}
