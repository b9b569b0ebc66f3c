import type { Host } from "../converge/host.js";
import { FleetError } from "../errors.js";
import { visit, type Trouble } from "../operations/grants.js";
import { eachHost } from "./each-host.js";
import type { Options } from "./run.js";
import { select, type Selection } from "./selection.js";

export function selectMacs(options: Options): Selection {
  const { inventory, hosts } = select(options);
  const macs = hosts.filter(({ spec }) => spec.platform.startsWith("darwin"));
  if (macs.length === 0) throw new FleetError("None of these hosts is a Mac, and only Macs have privacy grants.");
  return { inventory, hosts: macs };
}

export function eachMac<Result>(
  macs: Selection,
  options: Options,
  work: (host: Host) => Promise<Result>,
): Promise<((Result & { host: string }) | Trouble)[]> {
  return eachHost(macs, options, (target, controller) => visit(target, controller, work));
}
