// What is brought to this machine before a host leaves.
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { listArchives, readArchives, type Archive } from "../../../components/backups/host/archives.js";
import { backupsOf, runProgram, takeArguments } from "../../../components/backups/host/program.js";
import { takeBackup } from "../../../components/backups/host/take.js";
import { boundsOf } from "../../converge/bounds.js";
import { observe, type Host } from "../../converge/index.js";
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import type { Bytes } from "../restore/age.js";
import { download, hashing, outputOf, save } from "../restore/transfer.js";

export interface Destination {
  folder: string;
  encrypt?: (plain: Bytes) => Bytes;
}

export async function archivesOn(host: Host): Promise<Archive[]> {
  const { folder } = backupsOf(host);
  return readArchives(folder, await observe(host, [{ script: listArchives(folder) }]));
}

/** Fetches a new backup; or, where the home is already gone, the newest that the host has. */
export async function fetchLastBackup(
  host: Host,
  to: Destination,
): Promise<{ name: string; path: string } | undefined> {
  const { home } = backupsOf(host);
  const isGone = sh`! exists ${home} || { listing=$(ls -A ${home}/) && [ -z "$listing" ]; }`;
  const hasHome = !(await observe(host, [{ script: isGone }])).succeeded(isGone);
  if (hasHome) host.progress("taking the last backup");
  const archive = hasHome ? await takeBackup(host, "manual") : (await archivesOn(host))[0];
  if (!archive) return undefined;
  host.progress("fetching the last backup");
  return { name: archive.name, path: await saveChecked(download(host, archive), archive.name, to) };
}

/** Fetches, as one tar file, all that an erasure would delete, the last backup lacks, and nothing can download again. */
export async function fetchTheRest(
  host: Host,
  fetched: string | undefined,
  to: Destination,
): Promise<string | undefined> {
  const { layout, machine } = host;
  const backups = backupsOf(host);
  const listOthers = sh`
    for path in ${backups.home}.restores ${layout.saved} ${backups.folder}/hermes-*.zip "$fleet"/backups/*; do
      case $path in *.json | ${`${backups.folder}/${fetched}`}) continue ;; esac
      [ -z "$(find "$path" ! -type d 2>/dev/null | head -n 1)" ] || printf '%s\\n' "$path"
    done`;
  const others = [...new Set((await host.run("listing what is left", listOthers)).split("\n").filter(Boolean))];
  const hasHome = (await host.run("finding the home", sh`[ ! -d ${backups.home} ] || echo yes`)) !== "";
  if (others.length === 0 && !hasHome) return undefined;
  const list = `${layout.root}/to-fetch`;
  const args = { ...takeArguments(backups, machine, boundsOf(machine, host.target)), others, into: list };
  if ((await runProgram(host, "listing what is left", "list-rest", args)) === 0) return undefined;
  const doing = "fetching what the backup leaves out";
  host.progress(doing);
  const name = `hermes-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}-rest.tar`;
  return saveChecked(outputOf(host, doing, sh`cd / && tar -cf - --null -T ${list}`), name, to);
}

/** The saved file is read back, and compared with what was written. */
async function saveChecked(plain: Bytes, name: string, { folder, encrypt }: Destination): Promise<string> {
  const path = join(folder, `${name}${encrypt ? ".age" : ""}`);
  const [written, stored] = [createHash("sha256"), createHash("sha256")];
  await save(hashing(encrypt ? encrypt(plain) : plain, written), path);
  for await (const chunk of createReadStream(path) as Bytes) stored.update(chunk);
  if (stored.digest("hex") === written.digest("hex")) return path;
  throw new FleetError(`${path} does not read back as it was written.`, "choose another disk with --to.");
}
