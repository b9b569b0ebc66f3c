import { memoized } from "../cache.js";
import type { Inventory } from "./load.js";

/** For the provider and installers, most of whose runs need no inventory. It is read once. */
export const inventoryAt = memoized(async (root: string): Promise<Inventory> => {
  const { loadForRescue } = await import("./load.js");
  return loadForRescue(root).inventory;
});
