import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { encrypterFor, type Bytes } from "../backups/age.js";
import { download, save } from "../backups/transfer.js";
import { Run } from "../converge/apply.js";
import { listArchives, readArchives, type Archive } from "../converge/backups/archives.js";
import { backupsOf } from "../converge/backups/program.js";
import { takeBackup } from "../converge/backups/take.js";
import { holdWrite } from "../converge/holds/hold.js";
import type { Host } from "../converge/host.js";
import type { Inspection } from "../converge/inspect.js";
import { withLock } from "../converge/lock.js";
import type { Owner } from "../converge/manifest.js";
import { observe } from "../converge/observe.js";
import { operator, writeReceipt } from "../converge/receipts.js";
import { hostScript, replaceFile } from "../converge/scripts.js";
import { withdrawEverywhere } from "../converge/secret-copies.js";
import { withdrawalsFor } from "../converge/vendors.js";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import { erase, requireErasable } from "./erase.js";
import { survey } from "./survey.js";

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

    const fetch = async (): Promise<void> => {
      const archive = await lastArchive(host);
      if (archive) result.fetchedTo = await fetchArchive(host, archive, request.to, encrypt);
    };
    await writeReceipt(host, { run: `${run}.retire`, action: "retire", outcome: "started" });
    const owner = found.manifests.own?.owner;
    if (owner) {
      const { changes, withdrawn = [] } = await new Removal(host, owner, run, fetch).carryOut();
      result.done.push("removed its services, its release and our secrets", ...withdrawn);
      if (changes.some(({ kind }) => kind === "pmset")) result.done.push("restored the power settings");
    } else {
      await fetch();
      await withdrawFromVendors(host, result);
    }
    await hold(host);
    if (await removeKeychain(host)) result.done.push("removed our keychain");

    if (request.erase) {
      await erase(host);
      result.done.push("erased the home, its archives, kept restores, saved copies and logs");
    } else {
      result.remaining = [...(await withdrawEverywhere(host, backupsOf(host).home, given)), ...(await earlierArchives(host, result.fetchedTo))];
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
async function hold(host: Host): Promise<void> {
  const retired = { action: "stop", by: operator(), at: new Date().toISOString(), reason: "retired" } as const;
  const { path, content } = holdWrite(host.layout, [retired]);
  await host.run("leaving a hold", replaceFile(path, content!));
}

async function archivesOn(host: Host): Promise<Archive[]> {
  const { folder } = backupsOf(host);
  return readArchives(folder, await observe(host, [{ script: listArchives(folder) }]));
}

/** A new one; or, where the home is already gone, the newest that the host has. */
async function lastArchive(host: Host): Promise<Archive | undefined> {
  const { home } = backupsOf(host);
  const isGone = sh`! exists ${home} || { listing=$(ls -A ${home}/) && [ -z "$listing" ]; }`;
  if ((await observe(host, [{ script: isGone }])).succeeded(isGone)) return (await archivesOn(host))[0];
  host.progress("taking the last backup");
  return takeBackup(host, "manual");
}

async function earlierArchives(host: Host, fetchedTo = ""): Promise<string[]> {
  const names = (await archivesOn(host)).map(({ name }) => name).filter((name) => !fetchedTo.includes(name));
  return names.map((name) => `${backupsOf(host).folder}/${name}`);
}

/** The download is checked against the host's record, and the saved file against the download. */
async function fetchArchive(
  host: Host,
  archive: Archive,
  to: string,
  encrypt?: (plain: Bytes) => Bytes,
): Promise<string> {
  host.progress("fetching the last backup");
  const path = join(to, `${archive.name}${encrypt ? ".age" : ""}`);
  const [written, stored] = [createHash("sha256"), createHash("sha256")];
  async function* hashed(bytes: Bytes): Bytes {
    for await (const chunk of bytes) {
      written.update(chunk);
      yield chunk;
    }
  }
  const plain = download(host, archive);
  await save(hashed(encrypt ? encrypt(plain) : plain), path);
  for await (const chunk of createReadStream(path) as Bytes) stored.update(chunk);
  if (stored.digest("hex") === written.digest("hex")) return path;
  throw new FleetError(`${path} does not read back as it was written.`, "choose another disk with --to.");
}

/** Returns whether there was one. */
async function removeKeychain(host: Host): Promise<boolean> {
  if (!host.machine.platform.startsWith("darwin")) return false;
  const script = `${hostScript("keychain")}
    if [ -f "$keychain" ]; then security delete-keychain "$keychain" >&2; echo removed; fi
    if exists "$keychain"; then fail "$keychain is still there"; fi
    rm -rf "$signing" "$fleet"/saved/hermes-fleet.keychain-db.* "$fleet"/saved/password.*`;
  return (await host.run("removing our keychain", script)) !== "";
}
