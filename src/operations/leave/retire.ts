import { backupsOf } from "../../../components/backups/host/program.js";
import { holdWrite } from "../../converge/hold.js";
import type { Host } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import { withLock } from "../../converge/lock.js";
import type { Owner } from "../../converge/manifest.js";
import type { Write } from "../../converge/plan.js";
import { operator, writeReceipt } from "../../converge/receipts.js";
import { hostScript, replaceFile } from "../../converge/scripts.js";
import { withdrawalsFor } from "../../converge/vendors.js";
import { FleetError } from "../../errors.js";
import { uninstallAll } from "../../pulumi/installer/run.js";
import { Run } from "../apply.js";
import { encrypterFor } from "../restore/age.js";
import { withdrawEverywhere } from "../secrets/copies.js";
import { erase, requireErasable } from "./erase.js";
import { archivesOn, fetchLastBackup, fetchTheRest } from "./fetch.js";
import { survey } from "./find-secrets.js";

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
  /** Files that may still hold a secret of ours. */
  remaining: string[];
}

export async function retire(host: Host, request: Retirement, result: Retired): Promise<void> {
  const encrypt = request.recipients.length > 0 ? await encrypterFor(request.recipients) : undefined;
  await withLock(host, async (run) => {
    const { found, given, undeclared } = await survey(host);
    result.undeclared = undeclared;
    requireOnlyOurs(found);
    if (request.erase) await requireErasable(host, found, request.to);

    const to = { folder: request.to, encrypt };
    let fetched: string | undefined;
    const fetch = async (): Promise<void> => {
      const backup = await fetchLastBackup(host, to);
      [fetched, result.fetchedTo] = [backup?.name, backup?.path];
    };
    await writeReceipt(host, { run: `${run}.retire`, action: "retire", outcome: "started" });
    const owner = found.manifests.own?.owner;
    if (owner) {
      const { changes, withdrawn = [] } = await new Removal(host, owner, run, fetch).carryOut();
      result.done.push("removed its services, its release and our secrets", ...withdrawn);
      if (changes.some(({ kind }) => kind === "pmset")) result.done.push("restored the power settings");
    } else {
      const { path, content } = retiredHold(host);
      await host.run("leaving a hold", replaceFile(path, content!));
      await fetch();
      await withdrawFromVendors(host, result);
    }
    // Before an erasure, which takes the records that say which installers are there.
    result.done.push(...(await uninstallAll(host)));
    if (await removeKeychain(host)) result.done.push("removed our keychain");

    if (request.erase) {
      result.restFetchedTo = await fetchTheRest(host, fetched, to);
      await erase(host);
      result.done.push("erased the home, its archives, kept restores, saved copies and logs");
    } else {
      result.remaining = [
        ...(await withdrawEverywhere(host, backupsOf(host).home, given)),
        ...(await earlierArchives(host, fetched)),
      ];
    }
    await writeReceipt(host, { run: `${run}.retire`, action: "retire", outcome: "confirmed" });
  });
}

/**
 * A removal that counts only once the last backup is here. By then the gateways have stopped, so the backup misses
 * nothing; and if it fails, they come back.
 */
class Removal extends Run {
  constructor(
    host: Host,
    owner: Owner,
    token: string,
    private readonly fetch: () => Promise<void>,
  ) {
    super(host, { owner, leaving: true }, token);
  }

  /** In the same transaction, so that no moment has the secrets gone and nothing to keep an apply from returning them. */
  protected override records(current: Inspection): Write[] {
    const hold = retiredHold(this.host);
    return [...super.records(current).filter(({ path }) => path !== hold.path), hold];
  }

  protected override async readBack(): Promise<void> {
    await super.readBack();
    await this.fetch();
  }
}

/** A vendor may still hold a token for a host that has lost its manifest, or whose last removal failed at that step. */
async function withdrawFromVendors({ target, controller }: Host, result: Retired): Promise<void> {
  for (const withdrawal of await withdrawalsFor([{ name: target.name, declared: target }], {}, controller)) {
    await withdrawal.run();
    result.done.push(withdrawal.done);
  }
}

function requireOnlyOurs({ manifests: { others, damaged }, foreign }: Inspection): void {
  if (damaged) throw new FleetError("its manifest is damaged, so what to remove is not known.", "apply it first.");
  if (foreign) throw foreign;
  const [other] = others;
  if (!other) return;
  const problem = `${other.owner.name} in stack ${other.owner.stack} also manages this account.`;
  throw new FleetError(problem, "remove that resource first.");
}

/** Until its entry leaves the inventory, any scheduled `up` would otherwise hand the secrets back. */
function retiredHold({ layout }: Host): Write {
  return holdWrite(layout, [{ action: "stop", by: operator(), at: new Date().toISOString(), reason: "retired" }]);
}

async function earlierArchives(host: Host, fetched?: string): Promise<string[]> {
  const names = (await archivesOn(host)).map(({ name }) => name).filter((name) => name !== fetched);
  return names.map((name) => `${backupsOf(host).folder}/${name}`);
}

/** Returns whether there was one. */
async function removeKeychain(host: Host): Promise<boolean> {
  if (!host.machine.platform.startsWith("darwin")) return false;
  const script = `${hostScript("tcc/keychain")}
    if [ -f "$keychain" ]; then security delete-keychain "$keychain" >&2; echo removed; fi
    if exists "$keychain"; then fail "$keychain is still there"; fi
    rm -rf "$signing" "$fleet"/saved/hermes-fleet.keychain-db.* "$fleet"/saved/password.*`;
  return (await host.run("removing our keychain", script)) !== "";
}
