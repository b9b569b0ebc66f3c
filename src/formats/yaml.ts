import { isDeepStrictEqual } from "node:util";
import { catching, FleetError } from "../errors.js";
import { isMap, type Json, type JsonMap } from "../json.js";
import { splitKey } from "./key-path.js";
import { BrokenFileError, decode, type Format } from "./shared-file.js";
import { editKey, withFinalNewline, withoutGeneratedAliases } from "./yaml-edit.js";
import { YamlSource, type Value, type ValueMap } from "./yaml-read.js";

type Edits = Map<string, Json | undefined>;

export const yamlFormat: Format = {
  parse(bytes) {
    const { text, bom, newline } = decode(bytes);
    const source = new YamlSource(text);
    return {
      get(key) {
        const value = lookUp(source.data, splitKey(key));
        return value === undefined ? undefined : toJson(value);
      },
      values: () => toJson(source.data) as JsonMap,
      edit(edits) {
        const edited = inOrder(edits).reduce((current, key) => apply(current, key, edits.get(key)), source);
        return edited === source ? bytes.toString() : bom + edited.text.replaceAll("\n", newline);
      },
    };
  },
};

/** Removals go last, so a map whose keys are all replaced keeps its place. Any that overlap a new key go first. */
function inOrder(edits: Edits): string[] {
  const keys = [...edits.keys()];
  const set = keys.filter((key) => edits.get(key) !== undefined);
  const removed = keys.filter((key) => edits.get(key) === undefined);
  const overlaps = (key: string) => set.some((other) => other.startsWith(`${key}.`) || key.startsWith(`${other}.`));
  return [...removed.filter(overlaps), ...set, ...removed.filter((key) => !overlaps(key))];
}

function apply(source: YamlSource, key: string, value: Json | undefined): YamlSource {
  const path = value === undefined ? withEmptiedParents(source.data, splitKey(key)) : splitKey(key);
  const expected = withValue(source.data, path, value === undefined ? undefined : fromJson(value));
  if (isDeepStrictEqual(source.data, expected)) return source;
  for (const prepare of [withFinalNewline, (s: YamlSource) => withoutGeneratedAliases(withFinalNewline(s))]) {
    const edited = catching(BrokenFileError, () => editKey(prepare(source), path, value));
    if (edited instanceof YamlSource && isDeepStrictEqual(edited.data, expected)) return edited;
  }
  throw new FleetError(
    `${key} cannot be ${value === undefined ? "removed" : "set"} without changing other keys of the file`,
    "write that key out plainly on the host, without an anchor (&), alias (*) or merge (<<) that shares it.",
  );
}

/** The path to remove so that no empty map is left: the topmost key that contains nothing but this one. */
function withEmptiedParents(data: ValueMap, path: string[]): string[] {
  const parent = lookUp(data, path.slice(0, -1));
  const emptied = path.length > 1 && parent instanceof Map && parent.size === 1 && parent.has(path.at(-1)!);
  return emptied ? withEmptiedParents(data, path.slice(0, -1)) : path;
}

function lookUp(data: ValueMap, path: string[]): Value | undefined {
  return path.reduce<Value | undefined>((value, name) => (value instanceof Map ? value.get(name) : undefined), data);
}

function withValue(old: Value | undefined, [name, ...below]: string[], value: Value | undefined): Value | undefined {
  if (name === undefined) return value;
  if (!(old instanceof Map) && value === undefined) return old;
  const map: ValueMap = new Map(old instanceof Map ? old : []);
  const member = withValue(map.get(name), below, value);
  if (member === undefined) map.delete(name);
  else map.set(name, member);
  return map;
}

function toJson(value: Value): Json {
  if (value instanceof Map) return Object.fromEntries([...value].map(([name, member]) => [name, toJson(member)]));
  return Array.isArray(value) ? value.map(toJson) : value;
}

function fromJson(value: Json): Value {
  if (Array.isArray(value)) return value.map(fromJson);
  if (isMap(value)) return new Map(Object.entries(value).map(([name, member]) => [name, fromJson(member)]));
  return Object.is(value, -0) ? 0 : value;
}
