import * as z from "zod";
import { actionOf, causeOf, lineDiff, modeChange, namesIn, planEach } from "../../../src/converge/index.js";
import type { Kind, Observed, Planning, Probe, Write } from "../../../src/converge/index.js";
import { ownerOf, probesWherever, whereNow } from "../../../src/converge/profile-location.js";
import { sha256 } from "../../../src/hash.js";
import { isPlaceholderPersona, isSkillsRecord } from "../../../src/hermes/own-files.js";
import { sh } from "../../../src/shell.js";
import { planStale } from "../../spec/host/stale.js";
import { readPinned, readSkills, readText, type LocalFile, type Pinned } from "../../spec/project-files.js";
import { planEmptyFolders } from "./empty-folders.js";
import { byProfile } from "./irreversible.js";
import { leaveSeeds } from "./seeds.js";
import { planSkillMarkers } from "./skill-markers.js";

type MaybeSeed = { isSeed?: true };

export interface Content {
  persona?: Pinned & MaybeSeed;
  /** `names` are the entries that each source makes in `skills/`, with slashes between: a list would swell the state. */
  skills?: (Pinned & MaybeSeed & { names: string })[];
  /** The jobs' scripts, by path within `scripts/`. */
  scripts?: Record<string, Pinned>;
}

/** The hash of each file that we wrote, by its path within the profile's folder. */
type Hashes = Record<string, string>;

const persona = "SOUL.md";
const largestDiffed = 64 * 1024;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** By the folder that the profile is served from, even while it is parked. So are its other sections. */
    content?: Record<string, Content>;
  }
}

/** Personas, skills and scripts, owned file by file: what the agent adds beside them is its own. */
export const content: Kind<Record<string, Content>, Record<string, Hashes>> = {
  section: "content",
  irreversible: (applied) => byProfile("the persona, skills and scripts", applied),
  applied: z.record(z.string(), z.record(z.string(), z.string())),

  probes: (declared = {}, applied = {}) =>
    namesIn(declared, applied).flatMap((folder) =>
      probesWherever(folder, (place) => probesFor(place, entriesOf(declared[folder], applied[folder]))),
    ),

  plan(declared = {}, applied = {}, planning) {
    // When a host leaves the fleet, its agents keep their personas, skills and scripts.
    if (planning.leaving) return undefined;
    const records = planEach(namesIn(declared, applied), (folder) => {
      const files = filesOf(declared[folder] ?? {}, planning.root);
      const last = withoutRecords(applied[folder]);
      if (!files) {
        planStale("a persona, skill or script", planning.plan);
        return declared[folder] && applied[folder];
      }
      leavePlaceholder(folder, files, last, planning);
      const entries = entriesOf(declared[folder], applied[folder]);
      const present = readFolder(whereNow(folder, planning.observed), entries, planning.observed);
      const seeds = leaveSeeds(
        folder,
        seedsOf(declared[folder] ?? {}, planning.root),
        { files, present, last },
        planning.plan,
      );
      planFolder(folder, files, present, last, planning);
      const owned = [...files]
        .filter(([name]) => !seeds.files.has(name))
        .map(([name, file]) => [name, file.sha256] as const);
      return declared[folder] && { ...Object.fromEntries(owned), ...seeds.record };
    });
    const personas = Object.keys(declared)
      .filter((folder) => declared[folder]!.persona && records?.[folder]?.[persona])
      .map((folder) => `${whereNow(folder, planning.observed)}/${persona}`);
    keepAcrossUpdate([...planning.earlier.sharedFiles, ...personas], planning);
    return records;
  },
};

/** A manifest may list files that are Hermes's own records. They are dropped from it, and stay on the host. */
function withoutRecords(applied: Hashes = {}): Hashes {
  return Object.fromEntries(Object.entries(applied).filter(([name]) => !isSkillsRecord(name.split("/")[1] ?? "")));
}

/** A placeholder stands for Hermes's default persona, which Hermes writes by itself wherever there is no other. */
function leavePlaceholder(folder: string, files: Map<string, LocalFile>, applied: Hashes, { plan }: Planning): void {
  const file = files.get(persona);
  if (!file || !isPlaceholderPersona(file.bytes.toString())) return;
  plan.notes.push(
    `${folder}/${persona} is left to Hermes: the declared persona is one of its stock texts, which it replaces at start`,
  );
  files.delete(persona);
  if (applied[persona] === file.sha256) delete applied[persona];
}

/** The files that some content stands for, by path within the profile's folder. */
export function filesOf(declared: Content, root: string): Map<string, LocalFile> | undefined {
  const files = new Map<string, LocalFile>();
  const scripts = Object.entries(declared.scripts ?? {}).map(([name, script]) => [`scripts/${name}`, script] as const);
  for (const [name, pinned] of [[persona, declared.persona] as const, ...scripts]) {
    if (!pinned) continue;
    const found = readPinned(readText, root, pinned);
    if (!found) return undefined;
    files.set(name, { bytes: Buffer.from(found.text), sha256: found.sha256, executable: false });
  }
  for (const source of declared.skills ?? []) {
    const found = readPinned(readSkills, root, source);
    if (!found) return undefined;
    for (const [name, file] of found.files) files.set(`skills/${name}`, file);
  }
  return files;
}

/** The paths of those that are seeds. */
export function seedsOf({ persona: own, skills = [] }: Content, root: string): string[] {
  const seeds = { persona: own?.isSeed && own, skills: skills.filter(({ isSeed }) => isSeed) };
  return [...(filesOf(seeds, root)?.keys() ?? [])];
}

function entriesOf(declared: Content = {}, applied: Hashes = {}): string[] {
  const entries = [
    ...(declared.persona ? [persona] : []),
    ...(declared.skills ?? []).flatMap(({ names }) => names.split("/").map((name) => `skills/${name}`)),
    ...Object.keys(declared.scripts ?? {}).map((name) => `scripts/${name}`),
    ...Object.keys(applied).map((path) => (kindOf(path) === "skill" ? path.split("/", 2).join("/") : path)),
  ];
  return [...new Set(entries)].sort();
}

/** `name` is a path within a profile's folder. */
function kindOf(name: string): "persona" | "skill" | "script" {
  if (name === persona) return "persona";
  return name.startsWith("scripts/") ? "script" : "skill";
}

const besidesPersona = (entries: string[]): string[] => entries.filter((entry) => entry !== persona);

function probesFor(folder: string, entries: string[]): Probe[] {
  const others = besidesPersona(entries);
  return [
    ...(entries.includes(persona) ? [{ file: `${folder}/${persona}` }] : []),
    ...(others.length > 0 ? Object.values(scriptsFor(folder, others)).map((script) => ({ script })) : []),
  ];
}

/** Sets `"$@"` to the entries and the links within them, as far as they may be followed. */
const findStarts = (entries: string[]): string => sh`
  IFS='\n'; set -f; set --
  for entry in ${entries}; do if exists "$entry" && may_walk "$place/$entry"; then set -- "$@" "$entry"; fi; done
  [ $# != 0 ] || exit 0
  for link in $(find -H "$@" -type l); do
    if [ -w "$link" ] && may_walk "$place/$link"; then set -- "$@" "$link"; fi
  done`;

/** These scripts start the same few processes however many files there are. `text` is used only for diffs. */
function scriptsFor(folder: string, entries: string[]): Record<"hashes" | "executables" | "text", string> {
  const find = 'find -H "$@" -type f';
  const inFolder = (script: string): string =>
    `${sh`[ -d ${folder} ] && ( place=${folder}; cd "$place"`} || exit${findStarts(entries)}\n${script} )`;
  return {
    hashes: inFolder(`set -- $(${find} -size -$((largest_file / 512))); [ $# = 0 ] || hash_files "$@"`),
    executables: inFolder(`${find} -perm -100`),
    text: inFolder(`${find} -size -${largestDiffed / 512} -exec grep -I -H --null '' {} +`),
  };
}

interface Found {
  sha256: string;
  executable: boolean;
  text?: string;
}

function readFolder(folder: string, entries: string[], observed: Observed): Map<string, Found> {
  const others = besidesPersona(entries);
  const found = others.length > 0 ? readFiles(folder, others, observed) : new Map<string, Found>();
  const file = entries.includes(persona) && observed.file(`${folder}/${persona}`);
  if (!file) return found;
  const { bytes, mode } = file;
  const text = bytes.length < largestDiffed && !bytes.includes(0) ? endingInNewline(bytes) : undefined;
  return found.set(persona, { sha256: sha256(bytes), executable: (parseInt(mode, 8) & 0o100) !== 0, text });
}

function readFiles(folder: string, entries: string[], observed: Observed): Map<string, Found> {
  const scripts = scriptsFor(folder, entries);
  const executables = new Set(observed.output(scripts.executables).split("\n"));
  const found = new Map<string, Found>();
  for (const [, sha256, name] of observed.output(scripts.hashes).matchAll(/^(\w{64}) [ *]([^\n]*)/gm)) {
    found.set(name!, { sha256: sha256!, executable: executables.has(name!) });
  }
  for (const line of observed.output(scripts.text).split("\n")) {
    const [name = "", text] = line.split("\0");
    const file = found.get(name);
    if (file) file.text = `${file.text ?? ""}${text}\n`;
  }
  return found;
}

function planFolder(
  folder: string,
  files: Map<string, LocalFile>,
  present: Map<string, Found>,
  applied: Hashes,
  planning: Planning,
): void {
  const { plan, observed, redactor, layout } = planning;
  const writesBefore = plan.writes.length;
  const place = whereNow(folder, observed);
  if (files.size > 0) plan.claims.push(`the persona and skills in ${folder}`);
  for (const name of namesIn(Object.fromEntries(files), applied)) {
    const [file, found, path] = [files.get(name), present.get(name), `${place}/${name}`];
    const label = { kind: kindOf(name), item: path, ...ownerOf(folder), isOperatorsText: true };
    const write = { path, content: file?.bytes, mode: modeOf(file) };
    if (file?.sha256 === found?.sha256) {
      if (file?.executable === found?.executable) continue;
      plan.changes.push(modeChange(label, modeOf(file), modeOf(found), name in applied));
      plan.writes.push(write);
      continue;
    }

    const isTheirs = found !== undefined && found.sha256 !== applied[name];
    if (isTheirs && !file) {
      plan.notes.push(`${path} is no longer declared, but was changed on the host, so it stays`);
      continue;
    }
    if (isTheirs) plan.notes.push(`${path} holds text that we did not write; an apply keeps a copy in ${layout.saved}`);
    const diff = file && found?.text !== undefined ? diffOf(found.text, file, redactor) : undefined;
    plan.changes.push({ ...label, action: actionOf(file, found), cause: causeOf(applied[name], found?.sha256), diff });
    plan.writes.push({ ...write, keepCopy: isTheirs });
    if (label.kind === "skill") plan.changedPaths.push(`${place}/skills`);
  }
  planSkillMarkers(place, [...files.keys()], [...present.keys()], Object.keys(applied), plan);
  const written = plan.writes.slice(writesBefore);
  const nameOf = ({ path }: Write): string => path.slice(place.length + 1);
  const added = written.map(nameOf).filter((name) => !present.has(name));
  const removed = written.filter(({ content }) => content === undefined).map(nameOf);
  planEmptyFolders(folder, { added, removed }, plan);
}

function modeOf(file?: { executable: boolean }): string {
  return file?.executable ? "700" : "600";
}

function diffOf(found: string, { bytes }: LocalFile, redactor: Planning["redactor"]): string | undefined {
  return lineDiff(redactor.text(found), redactor.text(endingInNewline(bytes)));
}

/** grep adds a final newline to the host's text, so the text that it is compared with needs one too. */
function endingInNewline(bytes: Buffer): string {
  return bytes.toString().replace(/\n?$/, "\n");
}

/**
 * Another release may rewrite a file at its first start, and a rollback restores only what the swap wrote. So a change
 * of release also writes back, unchanged, each of these files that it would otherwise leave alone.
 */
function keepAcrossUpdate(paths: string[], { plan, earlier, observed, layout }: Planning): void {
  if (!earlier.changedPaths.includes(layout.current)) return;
  const written = new Set([...earlier.writes, ...plan.writes].map(({ path }) => path));
  for (const path of paths.filter((one) => !written.has(one))) {
    const found = observed.file(path);
    if (found) plan.writes.push({ path, content: found.bytes, readAs: sha256(found.bytes) });
  }
}
