import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { FleetError, messageOf } from "../errors.js";
import { inventoryFiles } from "../inventory/files.js";
import { mergeHosts, type MergedHost } from "../inventory/hosts.js";
import { settingsSchema } from "../inventory/load.js";
import { Problems } from "../inventory/problems.js";
import { readSections } from "../inventory/sections.js";
import { descend, isNull } from "../inventory/tree.js";
import { SourceFile } from "./source-file.js";
import type { Pin } from "./upstream.js";

type Wanted = Pick<Pin, "version" | "commit">;
type Key = keyof Wanted;

/**
 * Gives these hosts the pin, and no other host. A value is changed where it is set, unless other hosts read it too;
 * then each chosen host gets its own. Returns the files that changed.
 */
export function writePin(root: string, names: string[], pin: Wanted): string[] {
  const before = new Map(inventoryFiles(root).map((file) => [file, readFileSync(join(root, file), "utf8")]));
  const sources = new Map([...before].map(([file, text]) => [file, new SourceFile(text)]));
  const hosts = readHosts(root)!;
  const chosen = new Set(names);
  planEdits(hosts, chosen, pin, sources);

  const after = new Map([...sources].map(([file, source]) => [file, source.edited()]));
  requireOnlyPinned(hosts, chosen, pin, after);
  const changed = [...after].filter(([file, text]) => text !== before.get(file));
  replaceAll(changed.map(([file, text]) => [realpathSync(join(root, file)), text]));
  return changed.map(([file]) => file);
}

function readHosts(root: string): MergedHost[] | undefined {
  const problems = new Problems();
  const hosts = mergeHosts(readSections(root, Object.keys(settingsSchema.shape), problems), problems);
  return problems.isEmpty ? hosts : undefined;
}

function planEdits(hosts: MergedHost[], chosen: Set<string>, pin: Wanted, sources: Map<string, SourceFile>): void {
  const overrides = new Map<MergedHost, Partial<Wanted>>();
  for (const key of ["version", "commit"] as const) {
    const settings = hosts.flatMap((host) => {
      const { node, rest } = descend(host.tree, ["hermes", key]);
      const source = sources.get(node.place.file)!;
      return rest.length > 0 || isNull(node) ? [] : [{ host, source, scalar: source.scalarAt(node.place) }];
    });
    const othersRead = new Set(
      settings.filter(({ host }) => !chosen.has(host.name) && reads(host, key)).map(({ scalar }) => scalar),
    );
    for (const { host, source, scalar } of settings) {
      if (!chosen.has(host.name) || !reads(host, key) || host.spec!.hermes[key] === pin[key]) continue;
      if (scalar && !othersRead.has(scalar)) source.replace(scalar, pin[key]);
      else overrides.set(host, { ...overrides.get(host), [key]: pin[key] });
    }
  }
  for (const [{ tree }, values] of overrides) sources.get(tree.place.file)!.override(tree.place, values);
}

/** A host that installs from PyPI may inherit a commit, and ignores it. */
function reads({ spec }: MergedHost, key: Key): boolean {
  return key === "version" || spec!.hermes.method === "installer";
}

/** Anchors can carry an edit far, so the edited inventory is read from a copy before anything is written. */
function requireOnlyPinned(hosts: MergedHost[], chosen: Set<string>, pin: Wanted, files: Map<string, string>): void {
  const copy = mkdtempSync(join(tmpdir(), "hermes-fleet-"));
  try {
    for (const [file, text] of files) {
      mkdirSync(dirname(join(copy, file)), { recursive: true });
      writeFileSync(join(copy, file), text);
    }
    const meaning = (host: MergedHost, pinned?: Wanted): object => {
      const hermes = { ...host.spec!.hermes, ...(pinned && { version: pin.version, commit: pin.commit }) };
      return { ...host.spec, hermes: { ...hermes, commit: reads(host, "commit") && hermes.commit } };
    };
    const expected = hosts.map((host) => meaning(host, chosen.has(host.name) ? pin : undefined));
    const found = readHosts(copy)?.map((host) => meaning(host));
    if (isDeepStrictEqual(found, expected)) return;
    throw new FleetError(
      "The pin cannot be written without changing something else that shares a YAML anchor, so nothing was written.",
      `set it by hand: hermes: { version: ${pin.version}, commit: ${pin.commit} }`,
    );
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** Every new text is on disk before the first file is replaced, so that a full disk loses nothing. */
function replaceAll(files: [path: string, text: string][]): void {
  const draftOf = (path: string): string => `${path}.${process.pid}.new`;
  try {
    for (const [path, text] of files) {
      writeFileSync(draftOf(path), text);
      chmodSync(draftOf(path), statSync(path).mode);
    }
    for (const [path] of files) renameSync(draftOf(path), path);
  } catch (error) {
    for (const [path] of files) rmSync(draftOf(path), { force: true });
    throw new FleetError(`The inventory could not be written: ${messageOf(error)}`);
  }
}
