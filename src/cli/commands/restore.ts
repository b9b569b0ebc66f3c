import { FleetError } from "../../errors.js";
import { naming } from "../../operations/restore/naming.js";
import { restore } from "../../operations/restore/restore.js";
import { findSource } from "../../operations/restore/source.js";
import type { Unpacked } from "../../operations/restore/staging.js";
import { confirm, requireTerminal } from "../confirm.js";
import { agentOn, isParked, reportOf, withHosts, type ReplaceOptions } from "../replacing.js";
import type { Report } from "../run.js";
import { select, type Selection } from "../selection.js";

export async function run(options: ReplaceOptions & { identity?: string }, [archive = ""]: string[]): Promise<Report> {
  const { profile, yes } = options;
  const selection = select(options);
  const [chosen, ...others] = selection.hosts;
  if (!options.host || !chosen || others.length > 0) {
    throw new FleetError("A restore is for one host.", "name it with --host.");
  }
  if (!yes) requireTerminal();

  return withHosts(selection.inventory, [chosen], async ([host]) => {
    const restored = await naming(chosen.name, async () => {
      const source = await findSource(archive, host!, options);
      const approve = async (unpacked: Unpacked): Promise<void> => {
        requireOriginParked(selection, unpacked.host, profile);
        const taken = unpacked.takenAt ? `, taken ${new Date(unpacked.takenAt * 1000).toISOString()}` : "";
        if (!yes) await confirm(`Stop ${chosen.name}, and replace ${agentOn(profile)} with ${source.name}${taken}?`);
      };
      return restore(host!, { source, profile, stack: chosen.stack, approve });
    });
    return reportOf(chosen.name, "restored", restored);
  });
}

/**
 * Refuses while the original agent runs: the copy would answer the same bots, run the same jobs and spend the same
 * rotating logins as its original.
 */
function requireOriginParked({ inventory, hosts }: Selection, name?: string | null, profile?: string): void {
  const origin = inventory.hosts.find((host) => host.name === name && host.name !== hosts[0]!.name);
  if (!origin || isParked(origin, profile)) return;
  throw new FleetError(
    `the archive is from ${origin.name}, where the agent is still declared to run. Nothing was stopped or replaced.`,
    `park it there, or remove ${origin.name} from the inventory if that machine is gone.`,
  );
}
