import { joinKey } from "../../formats/key-path.js";
import { mergeHosts } from "../../inventory/hosts.js";
import { settingsSchema, type InventoryHost } from "../../inventory/load.js";
import { Problems } from "../../inventory/problems.js";
import { readSections } from "../../inventory/sections.js";
import { isNull, originIn, type MapNode, type Node, type Place } from "../../inventory/tree.js";
import type { Json } from "../../json.js";
import { leavesOf, shown } from "./values.js";

export interface Setting {
  key: string;
  /** Null where a `null` dropped what was inherited, and no default took its place. */
  value: Json;
  /** No line sets it. */
  default: boolean;
  file?: string;
  line?: number;
  /** The role that the line is in. */
  role?: string;
}

/** Every value of each host's merged spec, with the line that set it. */
export function settingsOf(root: string, hosts: InventoryHost[]): Setting[][] {
  // A loaded inventory finds the nearest line to blame, but cannot say that no line set a value. The trees can.
  const problems = new Problems();
  const sections = readSections(root, Object.keys(settingsSchema.shape), problems);
  const chosen = new Map(hosts.map(({ name }) => [name, sections.hosts.get(name)!]));
  const merged = mergeHosts({ ...sections, hosts: chosen }, problems);
  problems.throwIfAny();
  return hosts.map(({ spec }, index) => settingsIn(spec, merged[index]!.tree));
}

function settingsIn(spec: object, tree: MapNode): Setting[] {
  const settings = leavesOf(spec).map(([path, value]): Setting => {
    const key = joinKey(path);
    const place = originIn(tree, path);
    return { key, value: shown(key, value)!, default: !place, ...(place && lineOf(place)) };
  });
  const keys = settings.map(({ key }) => `${key}.`);
  const dropped = dropsIn(tree, []).filter(({ key }) => !keys.some((other) => other.startsWith(`${key}.`)));
  return [...settings, ...dropped];
}

function dropsIn(node: Node, path: string[]): Setting[] {
  if (node.kind === "map") return [...node.entries].flatMap(([key, child]) => dropsIn(child, [...path, key]));
  return isNull(node) ? [{ key: joinKey(path), value: null, default: false, ...lineOf(node.place) }] : [];
}

function lineOf({ file, line, role }: Place): Pick<Setting, "file" | "line" | "role"> {
  return { file, line, role };
}
