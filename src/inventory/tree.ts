// YAML as the operator wrote it: every value remembers its place, so merged values can still be traced to a line.

export interface Place {
  /** Relative to the project. */
  file: string;
  line: number;
  column?: number;
  /** The dotted path in that file, such as `hosts.box1.ssh`; empty for the file as a whole. */
  key: string;
  /** The role whose keys the value is among. */
  role?: string;
}

export interface ScalarNode {
  kind: "scalar";
  place: Place;
  value: string | number | boolean | null;
  /** The characters typed, when the value has no quotes or tag to say what type it is. */
  bare?: string;
}

export interface ListNode {
  kind: "list";
  place: Place;
  items: Node[];
}

export interface MapNode {
  kind: "map";
  place: Place;
  entries: Map<string, Node>;
}

/** Nodes are shared between hosts and aliases, so they are never changed once built. */
export type Node = ScalarNode | ListNode | MapNode;

export type KeyPath = readonly PropertyKey[];

export function emptyMap(place: Place): MapNode {
  return { kind: "map", place, entries: new Map() };
}

export function isNull(node: Node): boolean {
  return node.kind === "scalar" && node.value === null;
}

/** A scalar as it was typed, so that a name such as `007` stays whole. */
export function textOf(node: Node | undefined): string | undefined {
  return node?.kind === "scalar" && node.value !== null ? (node.bare ?? String(node.value)) : undefined;
}

/** Follows a path as far as it exists. `rest` is the part that does not. */
export function descend(from: Node, path: KeyPath): { node: Node; rest: KeyPath } {
  let node = from;
  for (const [index, step] of path.entries()) {
    const child = childOf(node, step);
    if (!child) return { node, rest: path.slice(index) };
    node = child;
  }
  return { node, rest: [] };
}

function childOf(node: Node, step: PropertyKey): Node | undefined {
  if (node.kind === "map") return node.entries.get(String(step));
  return node.kind === "list" ? node.items[Number(step)] : undefined;
}

/** Undefined if no line sets the path. A short form, such as `true` for a whole map, sets all that it stands for. */
export function originIn(from: Node, path: KeyPath): Place | undefined {
  const { node, rest } = descend(from, path);
  return !isNull(node) && (rest.length === 0 || node.kind !== "map") ? node.place : undefined;
}

/** Where a path was set, or where its nearest parent was, with the missing keys added to the name. */
export function placeAt(from: Node, path: KeyPath): Place {
  const { node, rest } = descend(from, path);
  return { ...node.place, key: rest.reduce(childKey, node.place.key) };
}

export function childKey(parent: string, step: PropertyKey): string {
  if (typeof step === "number") return `${parent}[${step}]`;
  const name = String(step);
  const shown = /^[\w.-]+$/.test(name) ? name : printable(name).replace(/^(.* .*|)$/, '"$1"');
  return parent ? `${parent}.${shown}` : shown;
}

/** A name that is safe to print. `TOKEN=abc` typed as a key holds a value, so it is cut short. */
export function printable(name: string): string {
  return name.replace(/(?<!^hermes-fleet)([=:]).+/s, "$1...").replace(/(?! )[\p{C}\p{Z}]/gu, "?");
}

/** The values without their places, nulls included. */
export function plainOf(node: Node): unknown {
  if (node.kind === "map") return Object.fromEntries([...node.entries].map(([key, child]) => [key, plainOf(child)]));
  return node.kind === "list" ? node.items.map(plainOf) : node.value;
}
