import type { Inventory } from "./load.js";

const loaded = new Map<string, Promise<Inventory>>();

/** For the provider and installers, most of whose runs need no inventory. It is read once. */
export function inventoryAt(root: string): Promise<Inventory> {
  const inventory = loaded.get(root) ?? import("./load.js").then(({ loadForRescue }) => loadForRescue(root).inventory);
  loaded.set(root, inventory);
  return inventory;
}
