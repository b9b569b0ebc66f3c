// Personas, skills, prompts and scripts stay in the project. A declaration has only their path and hash.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { largestFile } from "../../src/converge/limits.js";
import { catching, FleetError } from "../../src/errors.js";
import { canonical, sha256 } from "../../src/hash.js";
import { isSkillsRecord, skillMarker } from "../../src/hermes/own-files.js";
import { projectPath } from "../../src/project.js";

export interface Pinned {
  /** A path on the controller, as the operator wrote it. */
  source: string;
  sha256: string;
}

export interface LocalFile {
  bytes: Buffer;
  sha256: string;
  executable: boolean;
}

export interface LocalSkills {
  /** By path below a profile's `skills/`. */
  files: Map<string, LocalFile>;
  sha256: string;
}

const maxBytes = 10 * 1024 * 1024;
const ignoredNames = new Set([".git", ".DS_Store", "__pycache__", skillMarker]);

export function readText(root: string, source: string): { text: string; sha256: string } {
  return read(root, source, "text", (path) => {
    const { bytes } = wholeFileAt(path, source);
    if (!isUtf8(bytes)) throw new FleetError(`${source} is not UTF-8 text; save it as UTF-8`);
    const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
    if (!text.trim()) throw new FleetError(`${source} is empty`);
    return { text, sha256: sha256(text) };
  });
}

/** Any file, byte for byte. */
export function readBytes(root: string, source: string): LocalFile {
  return read(root, source, "bytes", (path) => wholeFileAt(path, source));
}

function wholeFileAt(path: string, source: string): LocalFile {
  if (statSync(path).size > largestFile) throw new FleetError(`${source} is larger than the limit of 4 MB`);
  return fileAt(path, source);
}

/** A job's script. Hermes picks its interpreter by the name's ending, and ignores a `#!` line. */
export function readScript(root: string, source: string): { text: string; sha256: string } {
  const script = readText(root, source);
  if (!/.\.(sh|bash|py)$/i.test(basename(source))) {
    throw new FleetError(`${source} must end in .sh, .bash or .py, by which Hermes chooses between bash and Python`);
  }
  if (basename(source).includes("\\")) throw new FleetError(`${source} has a name that cannot be copied; rename it`);
  return script;
}

/** A folder of skills, or the folder of one skill. Hermes's own records in it are left out. */
export function readSkills(root: string, source: string): LocalSkills {
  return read(root, source, "skills", (path) => {
    if (!statSync(path).isDirectory()) throw new FleetError(`${source} is a file; name the folder that holds it`);
    const names = filesBelow(path, "");
    const odd = names.find((name) => /[\\\p{Cc}]/u.test(name));
    if (odd) throw new FleetError(`${source} holds ${JSON.stringify(odd)}, a name that cannot be copied; rename it`);
    if (!names.some((name) => basename(name) === "SKILL.md")) throw new FleetError(`${source} holds no SKILL.md`);
    if (names.reduce((sum, name) => sum + statSync(join(path, name)).size, 0) > maxBytes) throw tooLarge(source);
    const prefix = names.includes("SKILL.md") ? `${basename(path)}/` : "";
    // A Mac spells accents in names differently from Linux, and the hash must not depend on who applies.
    const files = new Map(names.map((name) => [(prefix + name).normalize(), fileAt(join(path, name), source)]));
    const summary = Object.fromEntries([...files].map(([name, file]) => [name, [file.sha256, file.executable]]));
    return { files, sha256: sha256(canonical(summary)) };
  });
}

/** Undefined once the source is no longer what was pinned, as when Pulumi refreshes an earlier declaration. */
export function readPinned<T extends { sha256: string }>(
  reader: (root: string, source: string) => T,
  root: string,
  pinned: Pinned,
): T | undefined {
  const found = catching(FleetError, () => reader(root, pinned.source));
  return found instanceof FleetError || found.sha256 !== pinned.sha256 ? undefined : found;
}

/** Why a project file cannot be used, or undefined if `reading` succeeds. */
export function problemReading(reading: () => unknown): string | undefined {
  return catching(FleetError, () => void reading())?.problem;
}

function filesBelow(top: string, folder: string): string[] {
  const names = readdirSync(join(top, folder)).filter((name) => !ignoredNames.has(name));
  const mayHaveRecords = !folder && !names.includes("SKILL.md");
  return names.sort().flatMap((name) => {
    if (mayHaveRecords && isSkillsRecord(name)) return [];
    const path = folder ? `${folder}/${name}` : name;
    return statSync(join(top, path)).isDirectory() ? filesBelow(top, path) : [path];
  });
}

function fileAt(path: string, source: string): LocalFile {
  const stats = statSync(path);
  if (!stats.isFile()) throw new FleetError(`${path} is not a file`);
  if (stats.size > maxBytes) throw tooLarge(source);
  const bytes = readFileSync(path);
  return { bytes, sha256: sha256(bytes), executable: (stats.mode & 0o100) !== 0 };
}

const tooLarge = (source: string): FleetError => new FleetError(`${source} is larger than the limit of 10 MB`);

// A thousand hosts may share one folder. They are rendered in one go, so the cache is cleared right afterwards.
const cache = new Map<string, unknown>();

function read<T>(root: string, source: string, as: string, reader: (path: string) => T): T {
  const path = projectPath(root, source);
  const id = `${as} ${path}`;
  if (cache.size === 0) queueMicrotask(() => cache.clear());
  try {
    if (!cache.has(id)) cache.set(id, reader(path));
    return cache.get(id) as T;
  } catch (error) {
    const { code, path: culprit = path } = error as NodeJS.ErrnoException;
    if (!code) throw error;
    const problem = code === "ENOENT" ? "does not exist" : `cannot be read (${code})`;
    const hint = culprit === path ? "; paths start at the folder that holds Pulumi.yaml" : "";
    throw new FleetError(`${source}${culprit.slice(path.length)} ${problem}${hint}`);
  }
}
