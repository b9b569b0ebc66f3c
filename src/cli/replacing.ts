// What `restore` and `move` share.
import { targetIn } from "../../components/declare.js";
import { Host } from "../converge/host.js";
import { defaultProfile } from "../hermes/profile-folders.js";
import type { Inventory, InventoryHost } from "../inventory/load.js";
import { naming } from "../operations/restore/naming.js";
import type { Restored } from "../operations/restore/restore.js";
import { strictOwnerCheck } from "../pulumi/provider/owners.js";
import { printable } from "../report/changes.js";
import { ConnectionPool } from "../ssh/pool.js";
import { hostBlock, plural } from "../text.js";
import type { Options, Report } from "./run.js";

export type ReplaceOptions = Options & { profile?: string; yes?: boolean };

export function agentOn(profile?: string): string {
  return profile ? `the data of its profile ${profile}` : "all its agents' data";
}

/** A profile that is no longer declared has been parked too. */
export function isParked({ spec }: InventoryHost, profile = defaultProfile): boolean {
  return spec.parked || (profile !== defaultProfile && (spec.profiles[profile]?.parked ?? true));
}

export async function withHosts(
  inventory: Inventory,
  chosen: InventoryHost[],
  work: (hosts: Host[]) => Promise<Report>,
): Promise<Report> {
  const { root } = inventory;
  return ConnectionPool.use(async (connect) => {
    const reach = (host: InventoryHost): Promise<Host> => {
      const progress = (doing: string): void => console.error(printable(`${host.name}: ${doing}`));
      return Host.connect(targetIn(inventory, host), { root, connect, checkOwner: strictOwnerCheck(root), progress });
    };
    return work(await Promise.all(chosen.map((host) => naming(host.name, () => reach(host)))));
  });
}

export function reportOf(host: string, status: string, { archive, files, kept, notes }: Restored): Report {
  const details = [kept && `what was there is kept in ${kept}`, ...notes.map((note) => `note: ${note}`)];
  return {
    exitCode: 0,
    text: hostBlock(host, `${status} ${plural(files, "file")} from ${archive}`, details),
    json: { hosts: [{ host, status, archive, files, kept, notes }] },
  };
}
