// Turns what was pulled into new texts for the project's files. Nothing here writes or connects.
import { isDeepStrictEqual } from "node:util";
import { overlay } from "../../../components/profiles/inherit.js";
import { nest } from "../../../components/settings/schema.js";
import { FleetError } from "../../errors.js";
import { canonical, sha256 } from "../../hash.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { changedFiles, withFiles, type Draft, type FileWrite } from "../../inventory/edit/draft.js";
import { SourceFile } from "../../inventory/edit/source-file.js";
import type { MergedHost } from "../../inventory/hosts.js";
import { InventoryError } from "../../inventory/problems.js";
import { descend, type Place } from "../../inventory/tree.js";
import { isMap, type Json } from "../../json.js";
import type { Found } from "./find.js";

interface KeyEdit {
  host: MergedHost;
  /** Within the host's keys. */
  path: string[];
  value: Json;
}

/** With `isShared`, a key is changed where it is set even if other agents read that line. */
export function writesFor(before: Draft, found: Found[], isShared: boolean): FileWrite[] {
  const hosts = new Map(before.hosts.map((host) => [host.name, host]));
  const edits = found.flatMap(({ host, profile, pulled }) =>
    (pulled?.keys ?? []).map(([path, value]): KeyEdit => {
      const prefix = profile === defaultProfile ? [] : ["profiles", profile];
      return { host: hosts.get(host)!, path: [...prefix, ...path], value };
    }),
  );
  const after = editInventory(before, edits, isShared);
  return [...changedFiles(before, after).map(([file, content]) => ({ file, content })), ...agreedFiles(found)];
}

function agreedFiles(found: Found[]): FileWrite[] {
  const byFile = new Map<string, FileWrite & { from: string }>();
  for (const { host, profile, pulled } of found) {
    for (const write of pulled?.files ?? []) {
      const [first, from] = [byFile.get(write.file), `${host}/${profile}`];
      const hashOf = ({ content }: FileWrite): string | undefined => content && sha256(content);
      if (first && hashOf(first) !== hashOf(write)) {
        throw new FleetError(
          `${first.from} and ${from} have changed ${write.file} in different ways.`,
          "choose one with --host or --profile.",
        );
      }
      byFile.set(write.file, { ...write, from });
    }
  }
  return [...byFile.values()];
}

/** The line that sets exactly this key to a plain value. */
function lineOf({ host, path }: Pick<KeyEdit, "host" | "path">): Place | undefined {
  const { node, rest } = descend(host.tree, path);
  return rest.length === 0 && node.kind !== "map" ? node.place : undefined;
}

const idOf = (place?: Place): string | undefined => place && `${place.file}:${place.line}:${place.column}`;

/** Whether every agent that reads an edit's line is to get the same value. */
function isAgreed(edit: KeyEdit, edits: KeyEdit[], all: MergedHost[]): boolean {
  const inAgent = edit.path[0] === "profiles" ? edit.path.slice(2) : edit.path;
  const readers = all.flatMap((host) =>
    [inAgent, ...Object.keys(host.spec!.profiles).map((profile) => ["profiles", profile, ...inAgent])].flatMap(
      (path) => (idOf(lineOf({ host, path })) === idOf(lineOf(edit)) ? { host, path } : []),
    ),
  );
  const isAlike = (one: KeyEdit): boolean => canonical(one.value) === canonical(edit.value);
  return readers.every(({ host, path }) =>
    edits.some((one) => one.host === host && isDeepStrictEqual(one.path, path) && isAlike(one)),
  );
}

function editInventory(before: Draft, edits: KeyEdit[], isShared: boolean): Draft {
  const sources = new Map([...before.files].map(([file, text]) => [file, new SourceFile(text)]));
  const own = edits.filter((edit) => {
    const line = lineOf(edit);
    const isInPlace = line && edit.value !== null && (isShared || isAgreed(edit, edits, before.hosts));
    return !(isInPlace && sources.get(line.file)!.replaceAt(line, edit.value));
  });
  const files = new Map([...sources].map(([file, source]) => [file, source.edited()]));
  for (const { host, path, value } of own) {
    const { file } = host.tree.place;
    const source = new SourceFile(files.get(file)!);
    source.set(["hosts", host.name, ...path], value);
    files.set(file, source.edited());
  }

  const after = withFiles(before, files);
  const next = "choose fewer items, or make the change by hand.";
  if (after instanceof InventoryError)
    throw new FleetError(`With these changes the inventory would not be valid:\n${after.message}`, next);
  const astray = before.hosts.find((host, index) => {
    const ownEdits = edits.filter((edit) => edit.host === host);
    const [expected, actual] = [
      overlay(host.spec!, ...ownEdits.map(({ path, value }) => nest(path, value))),
      after.hosts[index]!.spec!,
    ];
    return isShared
      ? ownEdits.some(({ path }) => !covers(at(actual, path), at(expected, path)))
      : !covers(actual, expected) || (ownEdits.length === 0 && !covers(expected, actual));
  });
  if (astray)
    throw new FleetError(
      `The change cannot be written without changing ${astray.name} in another way, as through a YAML anchor.`,
      next,
    );
  return after;
}

const at = (top: unknown, path: string[]): unknown =>
  path.reduce((map, key) => (isMap(map) ? map[key] : undefined), top);

/** Whether a spec has all the expected values. It may have more, since a new entry gets the defaults. */
function covers(actual: unknown, expected: unknown): boolean {
  if (!isMap(expected)) return canonical(actual ?? null) === canonical(expected ?? null);
  return Object.entries(expected).every(([key, value]) => covers(at(actual, [key]), value));
}
