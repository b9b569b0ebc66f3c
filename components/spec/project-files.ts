// Personas, skills, prompts and scripts stay in the project. A declaration has only their path and hash.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { largestFile } from "../../src/converge/limits.js";
import { catching, FleetError } from "../../src/errors.js";
import { canonical, sha256 } from "../../src/hash.js";
import { isSkillsRecord, skillMarker } from "../../src/hermes/own-files.js";
import type { JsonMap } from "../../src/json.js";
import { projectPath } from "../../src/project.js";
import { fillTemplate, TemplateError } from "./template.js";

export interface Pinned {
  /** A path on the controller, as the operator wrote it. */
  source: string;
  sha256: string;
  /** For a template, the variables that it names. */
  vars?: JsonMap;
}

export interface LocalFile {
  bytes: Buffer;
  sha256: string;
  executable: boolean;
  vars?: JsonMap;
}

export interface LocalSkills {
  /** By path below a profile's `skills/`. */
  files: Map<string, LocalFile>;
  sha256: string;
  vars?: JsonMap;
}

const maxBytes = 10 * 1024 * 1024;
export const ignoredNames = new Set([".git", ".DS_Store", "__pycache__", skillMarker]);

export interface LocalText {
  text: string;
  sha256: string;
  vars?: JsonMap;
}

export const isTemplateFile = (source: string): boolean => source.endsWith(".hbs");

/** The name that a file has once it is filled in. */
export const filledName = (source: string): string => basename(source).replace(/\.hbs$/, "");

/** What a declaration keeps of a file that was read. */
export const pin = (source: string, { sha256, vars }: Omit<Pinned, "source">): Pinned => ({
  source,
  sha256,
  ...(vars && { vars }),
});

/** With `vars`, a file that ends in `.hbs` is filled in. The same holds for the other readers. */
export function readText(root: string, source: string, vars?: JsonMap): LocalText {
  const found = read(root, source, "text", (path) => {
    const text = textOf(wholeFileAt(path, source), source);
    return { text, sha256: sha256(text) };
  });
  return vars && isTemplateFile(source) ? filled(found.text, source, vars) : found;
}

function textOf({ bytes }: LocalFile, source: string): string {
  if (!isUtf8(bytes)) throw new FleetError(`${source} is not UTF-8 text; save it as UTF-8`);
  const text = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  if (!text.trim()) throw new FleetError(`${source} is empty`);
  return text;
}

/** It is given only the variables that it names, since those go into Pulumi's state. */
function filled(template: string, source: string, all: JsonMap): Required<LocalText> {
  const vars = Object.fromEntries(Object.entries(all).filter(([name]) => template.includes(name)));
  const text = catching(TemplateError, () => fillTemplate(template, vars, Object.keys(all)));
  if (text instanceof TemplateError) throw new FleetError(`${source}:${text.line}: ${text.problem}`);
  if (!text.trim()) throw new FleetError(`${source} is empty once it is filled in`);
  return { text, sha256: sha256(text), vars };
}

function filledFile(file: LocalFile, source: string, all: JsonMap): LocalFile {
  const { text, ...rest } = filled(textOf(file, source), source, all);
  return { ...file, ...rest, bytes: Buffer.from(text) };
}

/** Any file, byte for byte. */
export function readBytes(root: string, source: string, vars?: JsonMap): LocalFile {
  const file = read(root, source, "bytes", (path) => wholeFileAt(path, source));
  return vars && isTemplateFile(source) ? filledFile(file, source, vars) : file;
}

function wholeFileAt(path: string, source: string): LocalFile {
  if (statSync(path).size > largestFile) throw new FleetError(`${source} is larger than the limit of 4 MB`);
  return fileAt(path, source);
}

/** A job's script. Hermes picks its interpreter by the name's ending, and ignores a `#!` line. */
export function readScript(root: string, source: string, vars?: JsonMap): LocalText {
  const script = readText(root, source, vars);
  if (!/.\.(sh|bash|py)$/i.test(filledName(source))) {
    throw new FleetError(`${source} must end in .sh, .bash or .py, by which Hermes chooses between bash and Python`);
  }
  if (basename(source).includes("\\")) throw new FleetError(`${source} has a name that cannot be copied; rename it`);
  return script;
}

/** Of a skill's files only this one is filled in, since the others may be templates for the skill's own use. */
export const isSkillTemplate = (name: string): boolean => basename(name) === "SKILL.md.hbs";

/** A folder of skills, or the folder of one skill. Hermes's own records in it are left out. */
export function readSkills(root: string, source: string, vars?: JsonMap): LocalSkills {
  const found = readSkillsFolder(root, source);
  const templates = [...found.files].filter(([name]) => vars && isSkillTemplate(name));
  if (templates.length === 0) return found;
  const files = new Map(found.files);
  const used: JsonMap = {};
  for (const [name, template] of templates) {
    const plain = name.slice(0, -".hbs".length);
    if (files.has(plain)) throw new FleetError(`${source} holds both ${plain} and ${name}; keep one`);
    const file = filledFile(template, `${name} in ${source}`, vars!);
    Object.assign(used, file.vars);
    files.set(plain, file).delete(name);
  }
  return { ...skillsOf(files), vars: used };
}

function skillsOf(files: Map<string, LocalFile>): LocalSkills {
  const summary = Object.fromEntries([...files].map(([name, file]) => [name, [file.sha256, file.executable]]));
  return { files, sha256: sha256(canonical(summary)) };
}

const hasSkillFile = (names: string[]): boolean => names.includes("SKILL.md") || names.includes("SKILL.md.hbs");

function readSkillsFolder(root: string, source: string): LocalSkills {
  return read(root, source, "skills", (path) => {
    if (!statSync(path).isDirectory()) throw new FleetError(`${source} is a file; name the folder that holds it`);
    const names = filesBelow(path, "");
    const odd = names.find((name) => /[\\\p{Cc}]/u.test(name));
    if (odd) throw new FleetError(`${source} holds ${JSON.stringify(odd)}, a name that cannot be copied; rename it`);
    if (!hasSkillFile(names.map((name) => basename(name)))) throw new FleetError(`${source} holds no SKILL.md`);
    if (names.reduce((sum, name) => sum + statSync(join(path, name)).size, 0) > maxBytes) throw tooLarge(source);
    const prefix = hasSkillFile(names) ? `${basename(path)}/` : "";
    // A Mac spells accents in names differently from Linux, and the hash must not depend on who applies.
    const files = new Map(names.map((name) => [(prefix + name).normalize(), fileAt(join(path, name), source)]));
    return skillsOf(files);
  });
}

/** Undefined once the source is no longer what was pinned, as when Pulumi refreshes an earlier declaration. */
export function readPinned<T extends { sha256: string }>(
  reader: (root: string, source: string, vars?: JsonMap) => T,
  root: string,
  pinned: Pinned,
): T | undefined {
  const found = catching(FleetError, () => reader(root, pinned.source, pinned.vars));
  return found instanceof FleetError || found.sha256 !== pinned.sha256 ? undefined : found;
}

/** Why a project file cannot be used, or undefined if `reading` succeeds. */
export function problemReading(reading: () => unknown): string | undefined {
  return catching(FleetError, () => void reading())?.problem;
}

function filesBelow(top: string, folder: string): string[] {
  const names = readdirSync(join(top, folder)).filter((name) => !ignoredNames.has(name));
  const mayHaveRecords = !folder && !hasSkillFile(names);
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
