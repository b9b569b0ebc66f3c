// What passes between the program, the provider and the command that runs an installer.
import type { InstallerItem } from "../../../components/extras/host/installers.js";
import type { Change } from "../../converge/change.js";
import type { Inputs } from "../provider/inputs.js";

export const jobFormat = 1;
export const commandType = "command:local:Command";

/** One installer on one host. `declared` has it and nothing else. */
export interface Subject extends Inputs {
  stack: string;
}

export interface Answer {
  /** The host's own name for its last run, or a new one if another is needed. Absent if the host must wait. */
  run?: string;
  change?: Change;
  /** Why the host could not be judged, or is left alone. */
  problem?: string;
}

/** The command's standard input, which Pulumi's state keeps for the delete. */
export interface Job extends Subject, Pick<Answer, "run"> {
  format: number;
}

export function installerOf({ declared }: Subject): [name: string, item: InstallerItem] {
  return Object.entries(declared.installers!)[0]!;
}

/** Neither a host's name nor an installer's can contain a slash. */
export const commandName = (host: string, installer: string): string => `${host}/${installer}`;

/** The host and the installer that a resource of the fleet stands for, if it is one of its commands. */
export function commandAt(urn: string): { host: string; installer: string } | undefined {
  const [, host, installer] = /:Fleet\$command:local:Command::([^/]+)\/([^/]+)$/.exec(urn) ?? [];
  return host && installer ? { host, installer } : undefined;
}
