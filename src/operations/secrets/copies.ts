// An apply takes our secrets out of the files in which it put them. This removes them from copies of those files.
import { posix } from "node:path";
import { archiveProbes, readArchives } from "../../../components/backups/host/archives.js";
import { piecesIn } from "../../../components/extras/host/supplied-files.js";
import { observe, sharedValue, writeOver, type Host } from "../../converge/index.js";
import type { Inspection } from "../../converge/inspect.js";
import { FleetError } from "../../errors.js";
import { BrokenFileError, parseSettingsFile, type SharedFile } from "../../formats/index.js";
import { canonical, sha256 } from "../../hash.js";
import { saltedHash } from "../../secrets/hash.js";
import { quote, sh } from "../../shell.js";

export interface Withdrawn {
  /** The keys that had our secrets, in any `.env` or `config.yaml`. */
  keys: string[];
  values: string[];
  /** Files that had our secrets. Their saved copies were edited, and may contain only a part of one. */
  files?: { path: string; oursIn: (text: string) => string[] }[];
  /** Whether a copy's value under one of those keys goes. By default each does, whoever set it. */
  isOurs?: (value: unknown) => boolean;
}

/** A shorter value, such as a chat's number, would match text that has nothing to do with it. */
const shortest = 8;
const largestCopy = 64 * 1024 * 1024;
const searchLimit = { timeoutMs: 30 * 60_000 };

/** The name of the settings file that this is, or is a copy of. */
function settingsName(path: string): string | undefined {
  const name = posix.basename(path);
  return /^(\.env|env)(\.|$)/.test(name) ? ".env" : name.startsWith("config.yaml") ? "config.yaml" : undefined;
}

export function parseSettings(path: string, bytes?: Buffer): SharedFile | undefined {
  const file = parseSettingsFile(settingsName(path)!, bytes);
  return file instanceof BrokenFileError ? undefined : file;
}

/** The secrets that the host had when it was inspected, and no longer has once `record` is applied. */
export function withdrawnBy({ manifests: { own }, observed }: Inspection, record: Inspection["record"]): Withdrawn {
  const [was, now] = [own?.applied ?? {}, record.applied];
  const gone = Object.entries(was.keys ?? {}).flatMap(([path, keys]) =>
    Object.entries(keys)
      .filter(([key, { secret, hash }]) => secret && now.keys?.[path]?.[key]?.hash !== hash)
      .map(([key, { hash }]) => ({ path, key, hash })),
  );
  const isOurs = (value: unknown): boolean =>
    typeof value === "string" && gone.some(({ hash }) => hash === saltedHash(own!.salt, canonical(value)));
  const values = gone.map(({ path, key }) => sharedValue(path, key, observed)).filter(isOurs) as string[];
  const files: Withdrawn["files"] = [];
  for (const [path, last] of Object.entries(was.suppliedFiles ?? {})) {
    if (!last.secret || now.suppliedFiles?.[path]?.hash === last.hash) continue;
    const bytes = observed.file(path)?.bytes;
    if (bytes && saltedHash(own!.salt, sha256(bytes)) === last.hash) values.push(bytes.toString());
    files.push({ path, oursIn: (text) => piecesIn(text, last, own!.salt) });
  }
  return { keys: [...new Set(gone.map(({ key }) => key))], values, files, isOurs };
}

/** Takes secrets out of the copies that we made. Returns a note about the archives, which are never edited. */
export async function withdrawFromOurCopies(host: Host, withdrawn: Withdrawn): Promise<string[]> {
  if ([withdrawn.keys, withdrawn.values, withdrawn.files ?? []].flat().length === 0) return [];
  host.progress("taking old secrets out of saved copies");
  const wanted = await searchable(host, withdrawn);
  // A log can be replaced only once its service has gone, as on a host that leaves.
  const places = `"$fleet"/saved ${keptSettings(host)} ${withdrawn.isOurs ? "" : '"$fleet"/logs'}`;
  for (const path of await filesWith(host, wanted, places)) await blank(host, path, wanted);

  const { backups } = host.target;
  const archives = backups ? readArchives(backups.folder, await observe(host, archiveProbes(backups))) : [];
  const names = archives.map(({ name }) => name).join(", ");
  return names ? [`these archives in ${backups!.folder} may still hold a secret that was withdrawn: ${names}`] : [];
}

/** The same for our logs and for settings anywhere in the home. Returns the agent's own files that still have one. */
export async function withdrawEverywhere(host: Host, home: string, withdrawn: Withdrawn): Promise<string[]> {
  const wanted = await searchable(host, withdrawn);
  const places = sh`"$fleet"/* ${home}/ ${home}.restores`;
  const isCopy = (path: string): boolean => settingsName(path) !== undefined || path.startsWith(`${host.layout.root}/`);
  for (const path of (await filesWith(host, wanted, places)).filter(isCopy)) await blank(host, path, wanted);
  return filesWith(host, wanted, places);
}

/** Drops the keys from copies of settings, and returns each line of every value that is worth looking for elsewhere. */
async function searchable(host: Host, withdrawn: Withdrawn): Promise<string[]> {
  const values = [...withdrawn.values, ...(await dropKeysFromCopies(host, withdrawn))];
  for (const { path, oursIn } of withdrawn.files ?? []) {
    const name = posix.basename(path).replace(/^\./, "");
    const read = sh`for file in "$fleet"/saved/${name}.*; do ! read_small "$file" || echo; done`;
    values.push(...oursIn((await host.runForBytes("reading saved copies", read)).toString()));
  }
  for (const value of values) host.redactor.add(value);
  const lines = values.flatMap((value) => value.split("\n")).map((line) => line.trim());
  // The frame of a private key is the same in every one.
  return [...new Set(lines)].filter((line) => line.length >= shortest && !/^-----.*-----$/.test(line));
}

/** As words for sh: the settings that restores have kept. */
function keptSettings({ target: { backups } }: Host): string {
  const replaced = backups ? [sh`${backups.home}.restores/*/replaced`] : [];
  const folders = replaced.flatMap((one) => [one, `${one}/profiles/*`, `${one}/profiles/.off/*`]);
  return folders.flatMap((folder) => [`${folder}/.env`, `${folder}/config.yaml`]).join(" ");
}

async function blank(host: Host, path: string, values: string[]): Promise<void> {
  const text = (await host.runForBytes("reading a copy", sh`read_small ${path} ${largestCopy + 1}`)).toString("latin1");
  if (text.length > largestCopy) {
    throw new FleetError(`${path} holds an old secret, and is larger than the limit of 64 MB.`, "delete or edit it.");
  }
  await overwrite(host, path, Buffer.from(blanked(text, values), "latin1"));
}

/** Works on bytes, as Latin-1 text, so that everything else in the file stays as it is. */
function blanked(text: string, values: string[]): string {
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(Buffer.from(value).toString("latin1"), "withdrawn"), text);
}

/** A copy may contain a value that the live file no longer does, which only its key gives away. Returns those values. */
async function dropKeysFromCopies(host: Host, { keys, isOurs }: Withdrawn): Promise<string[]> {
  const list = `
    for file in "$fleet"/saved/env.* "$fleet"/saved/config.yaml.* ${keptSettings(host)}; do
      [ ! -f "$file" ] || printf '%s\\n' "$file"
    done`;
  const paths = linesOf(await host.run("listing saved copies", list));
  const probes = paths.map((file) => ({ file }));
  const observed = await observe(host, probes);
  const values: unknown[] = [];
  for (const path of paths) {
    const found = observed.fileOrProblem(path);
    if (!found || found instanceof FleetError) continue;
    const file = parseSettings(path, found.bytes);
    const held = keys.filter((key) => file?.get(key) !== undefined && (isOurs?.(file.get(key)) ?? true));
    values.push(...held.map((key) => file!.get(key)));
    if (!file && !isOurs) await overwrite(host, path, withoutLines(found.bytes, keys));
    else if (file && held.length > 0)
      await overwrite(host, path, file.edit(new Map(held.map((key) => [key, undefined]))));
  }
  return values.filter((value) => typeof value === "string");
}

/** For a copy that was saved because it could not be parsed. */
function withoutLines(bytes: Buffer, keys: string[]): Buffer {
  const names = keys.map((key) => key.split(".").at(-1));
  const lines = bytes.toString("latin1").split("\n");
  const kept = lines.filter((line) => !names.includes(/^\s*(?:export\s+)?["']?([\w-]+)["']?\s*[=:]/.exec(line)?.[1]));
  return Buffer.from(kept.join("\n"), "latin1");
}

async function filesWith(host: Host, values: string[], places: string): Promise<string[]> {
  if (values.length === 0) return [];
  const { layout, target } = host;
  const skipped = [layout.tools, layout.releases, target.backups?.folder ?? []].flat().map(quote).join(" | ");
  // The values travel on standard input, which keeps them out of grep's arguments.
  const script = `
    set --
    for place in ${places}; do
      case $place in ${skipped}) continue ;; esac
      [ ! -e "$place" ] || ! may_walk "\${place%/}" || set -- "$@" "$place"
    done
    [ $# = 0 ] || ${sh`printf '%s\\n' ${values}`} | LC_ALL=C grep -rlF -D skip -f /dev/stdin -- "$@" || [ $? = 1 ]`;
  return linesOf(await host.run("searching for copies of secrets", script, searchLimit)).map((path) =>
    posix.normalize(path),
  );
}

async function overwrite(host: Host, path: string, content: string | Buffer): Promise<void> {
  await host.run("withdrawing a secret", writeOver(path, content));
}

function linesOf(text: string): string[] {
  return text.split("\n").filter(Boolean);
}
