import { requireNoSharedChats } from "../../../components/backups/host/shared-chats.js";
import { foldersIn, foldersProbe, Host, type Controller, type Target } from "../../converge/index.js";
import { withLock } from "../../converge/lock.js";
import { withReceipts, withRefusalReceipt } from "../../converge/receipts.js";
import { FleetError } from "../../errors.js";
import { parkedFolder, servedFolder } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { statusOfError } from "../host-status.js";
import { inspect } from "../inspect.js";

export interface Erasure {
  host: string;
  status: "erased" | "away" | "failed" | "unreachable";
  problem?: string;
}

/** Deletes the data of a profile that an apply has already taken out of service. It never throws. */
export async function erase(profile: string, target: Target, controller: Controller): Promise<Erasure> {
  try {
    const host = await Host.connect(target, controller);
    await withLock(host, async (run) => {
      const receipt = { run, action: "erase" };
      const folder = await withRefusalReceipt(host, receipt, () => erasableFolder(profile, host));
      const change = { kind: "profile", item: folder, action: "remove", cause: "pending" } as const;
      const script = sh`remove_tree ${folder}`;
      await withReceipts(host, { ...receipt, changes: [change] }, () =>
        host.run(`erasing profile ${profile}`, script, { timeoutMs: 30 * 60_000 }),
      );
    });
    return { host: target.name, status: "erased" };
  } catch (error) {
    return { host: target.name, ...statusOfError(target, error, "failed", true) };
  }
}

async function erasableFolder(profile: string, host: Host): Promise<string> {
  const { hermesHome } = host.target.release!;
  const [served, parked] = [servedFolder(hermesHome, profile), parkedFolder(hermesHome, profile)];
  const { manifests, observed, changing, ownerError } = await inspect(host, { probes: [foldersProbe(hermesHome)] });
  const found = foldersIn(hermesHome, observed);
  if (ownerError) throw ownerError;
  if (changing) throw new FleetError("a change is being undone there.", "try again in a minute.");
  if ([manifests.own, ...manifests.others].some((manifest) => manifest?.claims.includes(served))) {
    throw new FleetError(`profile ${profile} is still applied there.`, "apply its removal first.");
  }
  if (!found.includes(parked)) {
    throw found.includes(served)
      ? new FleetError(`profile ${profile} is not one of ours.`, `run "hermes profile delete ${profile}" on the host.`)
      : new FleetError(`there is no removed profile called ${profile}.`);
  }

  await requireNoSharedChats(host, profile, "");
  return parked;
}
