import { resolve } from "node:path";
import { listArchives, readArchives, type Archive } from "../../../components/backups/host/archives.js";
import { backupsOf } from "../../../components/backups/host/program.js";
import { takeBackup } from "../../../components/backups/host/take.js";
import { Host } from "../../converge/host.js";
import { observeIdentified } from "../../converge/identity.js";
import { FleetError } from "../../errors.js";
import { statusOfError } from "../../operations/host-status.js";
import { encrypterFor } from "../../operations/restore/age.js";
import { download, save } from "../../operations/restore/transfer.js";
import { hostBlock, plural } from "../../text.js";
import { eachHost } from "../each-host.js";
import { hostsReport, type Options, type Report } from "../run.js";
import { selectForRescue } from "../selection.js";

type BackupOptions = Options & { to?: string; list?: boolean };

interface Result {
  host: string;
  status: "backed up" | "listed" | "away" | "failed" | "unreachable";
  /** The archives on the host. A new one is listed even if it could not be fetched. */
  archives: (Archive & { path: string })[];
  fetchedTo?: string;
  problem?: string;
}

export async function run(options: BackupOptions): Promise<Report> {
  if (options.list && options.to) throw new FleetError("--list fetches nothing.", "leave out --list or --to.");
  const selection = selectForRescue(options);
  const recipients = new Map(selection.hosts.map(({ name, spec }) => [name, spec.backups?.recipients ?? []]));
  const hosts = await eachHost(selection, options, async (target, controller) => {
    const result: Result = { host: target.name, status: options.list ? "listed" : "backed up", archives: [] };
    let host: Host | undefined;
    try {
      await backUp((host = await Host.connect(target, controller)), options, recipients.get(target.name)!, result);
    } catch (error) {
      return { ...result, ...statusOfError(target, error, "failed", host !== undefined) };
    }
    return result;
  });
  return hostsReport(hosts, describe, hosts.some(({ problem }) => problem) ? 1 : 0);
}

async function backUp(host: Host, { to, list }: BackupOptions, recipients: string[], result: Result): Promise<void> {
  const { folder } = backupsOf(host);
  const encrypt = to !== undefined && recipients.length > 0 ? await encrypterFor(recipients) : undefined;
  const observed = await observeIdentified(host, [{ script: listArchives(folder) }]);
  const archives = list ? readArchives(folder, observed) : [await takeBackup(host, "manual")];
  result.archives = archives.map((archive) => ({ ...archive, path: `${folder}/${archive.name}` }));
  if (to === undefined) return;

  const bytes = download(host, archives[0]!);
  const path = resolve(to, host.target.name, `${archives[0]!.name}${encrypt ? ".age" : ""}`);
  await save(encrypt ? encrypt(bytes) : bytes, path);
  result.fetchedTo = path;
}

function describe({ host, status, archives, fetchedTo, problem }: Result): string {
  return hostBlock(host, status === "listed" ? plural(archives.length, "archive") : status, [
    ...archives.map(({ path, files, bytes }) => `${path} (${plural(files, "file")}, ${(bytes / 1e6).toFixed(1)} MB)`),
    fetchedTo && `fetched to ${fetchedTo}`,
    problem,
  ]);
}
