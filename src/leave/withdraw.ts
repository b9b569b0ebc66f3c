// An apply takes our secrets out of the files in which it put them. This goes after the copies.
import { posix } from "node:path";
import { backupsOf } from "../converge/backups/program.js";
import { BrokenFileError, formatOf, type SharedFile } from "../converge/formats/index.js";
import type { Host } from "../converge/host.js";
import { observe } from "../converge/observe.js";
import { writeBytes } from "../converge/scripts.js";
import { sh } from "../shell.js";

export interface Given {
  /** The keys that held our secrets, in any `.env` or `config.yaml`. */
  keys: string[];
  values: string[];
}

/** A shorter value, such as a chat's number, would match text that has nothing to do with it. */
const shortest = 8;
const searchLimit = { timeoutMs: 30 * 60_000 };

/** The name of the settings file that this is, or is a copy of. */
function settingsName(path: string): string | undefined {
  const name = posix.basename(path);
  return /^(\.env|env)(\.|$)/.test(name) ? ".env" : name.startsWith("config.yaml") ? "config.yaml" : undefined;
}

export function parseSettings(path: string, bytes: Buffer = Buffer.alloc(0)): SharedFile | undefined {
  try {
    return formatOf(settingsName(path)!).parse(bytes);
  } catch (error) {
    if (error instanceof BrokenFileError) return undefined;
    throw error;
  }
}

/** Returns the files that still hold a secret: the agent's own data, which is not ours to edit. */
export async function withdrawCopies(host: Host, { keys, values }: Given): Promise<string[]> {
  const older = await dropKeysFromCopies(host, keys);
  const wanted = [...new Set([...values, ...older])].filter((one) => one.length >= shortest && !one.includes("\n"));
  if (wanted.length === 0) return [];
  for (const value of wanted) host.redactor.add(value);

  const { root } = host.layout;
  const { home } = backupsOf(host);
  const isCopy = (path: string): boolean =>
    settingsName(path) !== undefined || (path.startsWith(`${root}/`) && !path.startsWith(`${home}/`));
  for (const path of (await filesHolding(host, wanted)).filter(isCopy)) {
    const text = (await host.runForBytes("reading a copy", sh`cat ${path}`)).toString("latin1");
    await overwrite(host, path, Buffer.from(blanked(text, wanted), "latin1"));
  }
  return filesHolding(host, wanted);
}

/** Works on bytes, as Latin-1 text, so that everything else in the file stays as it is. */
function blanked(text: string, values: string[]): string {
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(Buffer.from(value).toString("latin1"), "withdrawn"), text);
}

/** Our own copies may hold values from before a rotation, which only their keys give away. Returns those values. */
async function dropKeysFromCopies(host: Host, keys: string[]): Promise<string[]> {
  const replaced = sh`${backupsOf(host).home}.restores/*/replaced`;
  const folders = [replaced, `${replaced}/profiles/*`, `${replaced}/profiles/.off/*`].join(" ");
  const list = `
    for file in "$fleet"/saved/env.* "$fleet"/saved/config.yaml.*; do [ ! -f "$file" ] || printf '%s\\n' "$file"; done
    for folder in ${folders}; do
      for file in "$folder/.env" "$folder/config.yaml"; do [ ! -f "$file" ] || printf '%s\\n' "$file"; done
    done`;
  const paths = linesOf(await host.run("listing saved copies", list));
  const observed = await observe(
    host,
    paths.map((file) => ({ file })),
  );
  const values: unknown[] = [];
  for (const path of paths) {
    const { bytes } = observed.file(path)!;
    const file = parseSettings(path, bytes);
    const held = keys.filter((key) => file?.get(key) !== undefined);
    values.push(...held.map((key) => file!.get(key)));
    if (!file) await overwrite(host, path, withoutLines(bytes, keys));
    else if (held.length > 0) await overwrite(host, path, file.edit(new Map(held.map((key) => [key, undefined]))));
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

async function filesHolding(host: Host, values: string[]): Promise<string[]> {
  const { home, folder } = backupsOf(host);
  // The values travel on standard input, which keeps them out of grep's arguments.
  const script = sh`
    set --
    for place in "$fleet"/* ${home}/ ${home}.restores; do
      case $place in ${host.layout.tools} | ${host.layout.releases} | ${folder}) continue ;; esac
      [ ! -e "$place" ] || set -- "$@" "$place"
    done
    printf '%s\\n' ${values} | LC_ALL=C grep -rlF -D skip -f /dev/stdin -- "$@" || [ $? = 1 ]`;
  return linesOf(await host.run("searching for copies of secrets", script, searchLimit)).map((path) =>
    posix.normalize(path),
  );
}

async function overwrite(host: Host, path: string, content: string | Buffer): Promise<void> {
  const draft = `${path}.withdrawing`;
  await host.run("withdrawing a secret", `${writeBytes(draft, content)}\n${sh`move_over ${draft} ${path}`}`);
}

function linesOf(text: string): string[] {
  return text.split("\n").filter(Boolean);
}
