// The inventory's text with edits that are not yet written, and what it would then mean.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { catching, FleetError, messageOf } from "../../errors.js";
import { inventoryFiles } from "../files.js";
import { mergeHosts, type MergedHost } from "../hosts.js";
import { settingsSchema } from "../load.js";
import { InventoryError, Problems } from "../problems.js";
import { readSections } from "../sections.js";

export interface Draft {
  /** By the path within the project. */
  files: Map<string, string>;
  hosts: MergedHost[];
}

export function readDraft(root: string): Draft {
  const files = new Map(inventoryFiles(root).map((file) => [file, readFileSync(join(root, file), "utf8")]));
  return { files, hosts: readHosts(root) };
}

function readHosts(root: string): MergedHost[] {
  const problems = new Problems();
  const hosts = mergeHosts(readSections(root, Object.keys(settingsSchema.shape), problems), problems);
  problems.throwIfAny();
  return hosts;
}

/** Anchors can carry an edit far, so the edited inventory is read whole, from a copy. */
export function withFiles(draft: Draft, files: Draft["files"]): Draft | InventoryError {
  if (isDeepStrictEqual(files, draft.files)) return draft;
  const copy = mkdtempSync(join(tmpdir(), "hermes-fleet-"));
  try {
    for (const [file, text] of files) {
      mkdirSync(dirname(join(copy, file)), { recursive: true });
      writeFileSync(join(copy, file), text);
    }
    return catching(InventoryError, () => ({ files, hosts: readHosts(copy) }));
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

export function changedFiles(before: Draft, after: Draft): [file: string, text: string][] {
  return [...after.files].filter(([file, text]) => text !== before.files.get(file));
}

export interface FileWrite {
  /** Within the project. */
  file: string;
  /** Without it, the file is deleted. */
  content?: string | Buffer;
  executable?: boolean;
}

/** Every new text is on disk before the first file is replaced, so that a full disk loses nothing. */
export function writeAll(root: string, writes: FileWrite[]): void {
  const realOf = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const files = writes.flatMap(({ file, content, executable }) =>
    content === undefined ? [] : { path: realOf(join(root, file)), content, executable },
  );
  const draftOf = (path: string): string => `${path}.${process.pid}.new`;
  try {
    for (const { path, content, executable } of files) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draftOf(path), content, { flag: "wx" });
      const { mode } = statSync(existsSync(path) ? path : draftOf(path));
      chmodSync(draftOf(path), executable === undefined ? mode : executable ? mode | 0o111 : mode & ~0o111);
    }
    for (const { path } of files) renameSync(draftOf(path), path);
    for (const { file, content } of writes) if (content === undefined) rmSync(join(root, file), { force: true });
  } catch (error) {
    for (const { path } of files) rmSync(draftOf(path), { force: true });
    throw new FleetError(`The project could not be written: ${messageOf(error)}`);
  }
}
