import { backupsOf } from "../../../components/backups/host/program.js";
import type { Host } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";

/** Refuses, before anything changes, an erasure that would take too much or would not last. */
export async function requireErasable(host: Host, { plan }: Inspection, fetchedTo: string): Promise<void> {
  const { home, folder } = backupsOf(host);
  const rival = plan.changes.find(({ kind }) => kind === "rival");
  if (rival) throw new FleetError(`a gateway that is not ours uses ${home}: ${rival.item}.`, "remove it first.");
  // The host may be this very machine.
  const doomed = [home, `${home}.restores`, host.layout.root, folder].find((one) => isWithin(fetchedTo, one));
  if (doomed) throw new FleetError(`the last backup would go in ${doomed}, which is erased.`, "choose another --to.");

  const resolve = sh`cd -P ${host.machine.home} && pwd; if [ -d ${home} ]; then require_place ${home} find_real; echo "$real"; fi`;
  const [account = "", real] = (await host.run("finding the home", resolve)).split("\n");
  if (real && isWithin(account, real)) {
    throw new FleetError(`${home} holds the whole account, and not the agent alone.`, "retire it without --erase.");
  }
}

function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}

/** Leaves the receipts and the hold, and whatever else is in an archive folder of the operator's choosing. */
export async function erase(host: Host): Promise<void> {
  const { home, folder } = backupsOf(host);
  // The home is emptied first, because it may be a link or a mount point.
  const script = sh`
    remove() { for path; do remove_tree "$path"; done; }
    remove ${home}/* ${home}/.[!.]* ${home}/..?* ${home}.restores
    if [ -L ${home} ]; then rm ${home}; else rmdir ${home} 2>/dev/null || :; fi
    remove ${folder}/hermes-*.zip ${folder}/hermes-*.zip.json ${folder}/.unfinished
    for entry in "$fleet"/*; do
      case $entry in ${host.layout.receipts} | ${host.layout.earlierReceipts} | ${host.layout.hold} | ${host.layout.lock}*) ;; *) remove "$entry" ;; esac
    done`;
  host.progress("erasing");
  await host.run("erasing", script, { timeoutMs: 60 * 60_000 });
}
