import type { Problems } from "./problems.js";
import type { MapNode, Node } from "./tree.js";

/** Lays one layer over another. A `null` stays in the tree, with its line, until the tree becomes plain values. */
export function merge(base: MapNode, over: MapNode, problems: Problems): MapNode {
  const entries = new Map(base.entries);
  for (const [key, node] of over.entries) {
    const inherited = entries.get(key);
    const open = inherited && merges(inherited) ? inherited : undefined;
    // Commenting out the last line under `env:` leaves a null, which would take every inherited key with it.
    if (open?.entries.size && node.kind === "scalar" && node.bare === "") {
      problems.add(node.place, "is empty; write null to drop all that it inherits, or remove the line to keep it");
    }
    entries.set(key, open && merges(node) ? merge(open, node, problems) : node);
  }
  return { kind: "map", place: over.place, entries };
}

/** Whether a later layer adds to this value. Anything else is replaced whole. */
export function merges(node: Node): node is MapNode {
  return node.kind === "map" && !isSecretReference(node) && !isTemplate(node);
}

export function isTemplate(node: Node): boolean {
  const text = node.kind === "map" && node.entries.size === 1 && node.entries.get("template");
  return Boolean(text && text.kind === "scalar" && typeof text.value === "string");
}

/** Hermes has settings of its own called `secret`; those have text, or a reference one level further down. */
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
