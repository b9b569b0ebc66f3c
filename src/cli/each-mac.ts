import { Host, onMac } from "../converge/index.js";
import { FleetError } from "../errors.js";
import { statusOfError } from "../operations/host-status.js";
import { eachHost } from "./each-host.js";
import type { Options } from "./run.js";
import { select, type Selection } from "./selection.js";

export function selectMacs(options: Options): Selection {
  const { inventory, hosts } = select(options);
  const macs = hosts.filter(({ spec }) => onMac(spec));
  if (macs.length === 0) throw new FleetError("None of these hosts is a Mac, and only Macs have privacy grants.");
  return { inventory, hosts: macs };
}

type Failure = { host: string; status: "away" | "unreachable" | "failed"; problem: string };

/** A failure on one Mac becomes its result, so the others go on. */
export function eachMac<Result>(
  macs: Selection,
  options: Options,
  work: (host: Host) => Promise<Result>,
): Promise<((Result & { host: string }) | Failure)[]> {
  return eachHost(macs, options, async (target, controller) => {
    let host: Host | undefined;
    try {
      return { host: target.name, ...(await work((host = await Host.connect(target, controller)))) };
    } catch (error) {
      const { status, problem = "it did not answer" } = statusOfError(target, error, "failed", host !== undefined);
      return { host: target.name, status, problem };
    }
  });
}
