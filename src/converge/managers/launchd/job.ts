import { FleetError } from "../../../errors.js";
import type { Machine } from "../../declaration.js";
import { layoutOf } from "../../layout.js";

export type Domain = "gui" | "system";

/** Where the parts of one job are. */
export interface Job {
  label: string;
  plist: Record<Domain, string>;
  /** The account's own script, which holds the command. It can be changed and rolled back without root. */
  launcher: string;
  /** Not under ~/Library/Logs, which people empty: launchd cannot start a job whose log has no folder. */
  log: string;
}

const prefix = "ai.hermes.fleet.";

export function labelOf(serviceName: string): string {
  return `${prefix}${serviceName}`;
}

export function jobOf(label: string, machine: Machine): Job {
  const name = label.slice(prefix.length);
  // A label may come from the manifest, which the agent can write, and root acts on the paths made from it.
  if (!label.startsWith(prefix) || !/^\w[\w.-]*$/.test(name)) {
    throw new FleetError(`${JSON.stringify(label)} is not the label of a hermes-fleet job.`);
  }
  const { root } = layoutOf(machine);
  return {
    label,
    plist: {
      gui: `${machine.home}/Library/LaunchAgents/${label}.plist`,
      system: `/Library/LaunchDaemons/${label}.plist`,
    },
    launcher: `${root}/jobs/hermes-fleet-${name}`,
    log: `${root}/logs/${name}.log`,
  };
}
