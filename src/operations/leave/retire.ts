import { onMac } from "../../converge/declaration.js";
import { backupsOf } from "../../../components/backups/host/program.js";
import { holdWrite, retiredReason } from "../../converge/hold.js";
import type { Host } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import { withLock } from "../../converge/lock.js";
import type { Owner } from "../../converge/manifest.js";
import type { Write } from "../../converge/plan.js";
import { operator, withReceipts, withRefusalReceipt } from "../../converge/receipts.js";
import { hostScript, replaceFile } from "../../converge/scripts.js";
import { FleetError } from "../../errors.js";
import { uninstallAll } from "../../pulumi/installer/run.js";
import { applyUnderLock } from "../apply.js";
import { encrypterFor } from "../restore/age.js";
import { withdrawEverywhere } from "../secrets/copies.js";
import { withdrawalsFor } from "../withdraw.js";
import { erase, requireErasable } from "./erase.js";
import { archivesOn, fetchLastBackup, fetchTheRest, type Destination } from "./fetch.js";
import { findSecrets } from "./find-secrets.js";

export interface Retirement {
  /** The folder on this machine that gets the last backup. */
  to: string;
  recipients: string[];
  erase: boolean;
}

/** Filled in as the work goes, so that a failure still tells what was done and what to revoke. */
export interface Retired {
  done: string[];
  fetchedTo?: string;
  /** With `erase`: what the backup leaves out. */
  restFetchedTo?: string;
  /** Where the host had credentials that the inventory does not declare. */
  undeclared: string[];
  /** Files that may still contain a secret of ours. */
  remaining: string[];
}

export async function retire(host: Host, request: Retirement, result: Retired): Promise<void> {
  const encrypt = request.recipients.length > 0 ? await encrypterFor(request.recipients) : undefined;
  const to = { folder: request.to, encrypt };
  await withLock(host, async (run) => {
    const receipt = { run: `${run}.retire`, action: "retire" };
    const { found, given } = await withRefusalReceipt(host, receipt, async () => {
      const secrets = await findSecrets(host);
      requireOnlyOurs(secrets.found);
      result.undeclared = secrets.undeclared;
      if (request.erase) await requireErasable(host, secrets.found, request.to);
      return secrets;
    });
    await withReceipts(host, receipt, async () => {
      const fetched = await takeOutOfService(host, run, found.manifests.own?.owner, to, result);
      // Before an erasure, which takes the records that say which installers are there.
      result.done.push(...(await uninstallAll(host)));
      if (await removeKeychain(host)) result.done.push("removed our keychain");
      if (request.erase) {
        result.restFetchedTo = await fetchTheRest(host, fetched, to);
        await erase(host);
        result.done.push("erased the home, its archives, kept restores, saved copies and logs");
      } else {
        const inData = await withdrawEverywhere(host, backupsOf(host).home, given);
        result.remaining = [...inData, ...(await earlierArchives(host, fetched))];
      }
    });
  });
}

/** Removes what we applied, and fetches the last backup, whose name it returns. */
async function takeOutOfService(
  host: Host,
  run: string,
  owner: Owner | undefined,
  to: Destination,
  result: Retired,
): Promise<string | undefined> {
  let fetched: string | undefined;
  const fetch = async (): Promise<void> => {
    const backup = await fetchLastBackup(host, to);
    [fetched, result.fetchedTo] = [backup?.name, backup?.path];
  };
  const hold = retiredHold(host);
  if (owner) {
    // The hold comes with the removal, so that no apply can return the secrets. The backup is fetched once the gateways
    // have stopped, so it misses nothing; and if that fails, they come back.
    const removal = { owner, leaving: true, writes: [hold], beforeConfirm: fetch };
    const { changes, withdrawn = [] } = await applyUnderLock(host, run, { ...removal, isAskedFor: true });
    result.done.push("removed its services, its release and our secrets", ...withdrawn);
    if (changes.some(({ kind }) => kind === "pmset")) result.done.push("restored the power settings");
  } else {
    await host.run("leaving a hold", replaceFile(hold.path, hold.content!));
    await fetch();
    await withdrawFromVendors(host, result);
  }
  return fetched;
}

/** A vendor may still have a token for a host that has lost its manifest, or whose last removal failed at that step. */
async function withdrawFromVendors({ target, controller }: Host, result: Retired): Promise<void> {
  for (const withdrawal of await withdrawalsFor([{ name: target.name, declared: target }], {}, controller)) {
    await withdrawal.run();
    result.done.push(withdrawal.done);
  }
}

function requireOnlyOurs({ manifests: { others, damaged }, ownerError }: Inspection): void {
  if (ownerError) throw ownerError;
  if (damaged) throw new FleetError("its manifest is damaged, so what to remove is not known.", "apply it first.");
  const [other] = others;
  if (!other) return;
  const problem = `${other.owner.name} in stack ${other.owner.stack} also manages this account.`;
  throw new FleetError(problem, "remove that resource first.");
}

/** Without this hold, a scheduled `up` would put the secrets back while the host is still in the inventory. */
function retiredHold({ layout }: Host): Write {
  return holdWrite(layout, [{ action: "stop", by: operator(), at: new Date().toISOString(), reason: retiredReason }]);
}

async function earlierArchives(host: Host, fetched?: string): Promise<string[]> {
  const names = (await archivesOn(host)).map(({ name }) => name).filter((name) => name !== fetched);
  return names.map((name) => `${backupsOf(host).folder}/${name}`);
}

/** Returns whether there was one. */
async function removeKeychain(host: Host): Promise<boolean> {
  if (!onMac(host.machine)) return false;
  const script = `${hostScript("tcc/keychain")}
    if [ -f "$keychain" ]; then security delete-keychain "$keychain" >&2; echo removed; fi
    if exists "$keychain"; then fail "$keychain is still there"; fi
    rm -rf "$signing" "$fleet"/saved/hermes-fleet.keychain-db.* "$fleet"/saved/password.*`;
  return (await host.run("removing our keychain", script)) !== "";
}
