import type { MapNode, Node } from "./tree.js";

/** Lays one layer over another. A `null` stays in the tree, with its line, until the tree becomes plain values. */
export function merge(base: MapNode, over: MapNode): MapNode {
  const entries = new Map(base.entries);
  for (const [key, node] of over.entries) {
    const inherited = entries.get(key);
    entries.set(key, inherited && merges(inherited) && merges(node) ? merge(inherited, node) : node);
  }
  return { kind: "map", place: over.place, entries };
}

/** Whether a later layer adds to this value. Anything else is replaced whole. */
export function merges(node: Node): node is MapNode {
  return node.kind === "map" && !isSecretReference(node);
}

/** Hermes has settings of its own called `secret`; those hold text, or a reference one level further down. */
export function isSecretReference({ entries }: MapNode): boolean {
  const source = entries.get("secret");
  return entries.size === 1 && source?.kind === "map" && !source.entries.has("secret");
}

/** The tree without the value at a path, in which `*` stands for any key. */
export function without(tree: MapNode, path: readonly string[], onRemove?: (node: Node) => void): MapNode {
  const [step = "", ...rest] = path;
  if (step !== "*" && !tree.entries.has(step)) return tree;
  const entries = new Map(tree.entries);
  for (const [key, node] of tree.entries) {
    if (step !== "*" && step !== key) continue;
    if (rest.length === 0) {
      entries.delete(key);
      onRemove?.(node);
    } else if (node.kind === "map") {
      entries.set(key, without(node, rest, onRemove));
    }
  }
  return { ...tree, entries };
}
