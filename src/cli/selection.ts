import { loadInventory, type Inventory, type InventoryHost } from "../inventory/load.js";
import { selectHosts } from "../inventory/select.js";
import { findProject } from "../project.js";
import type { Options } from "./run.js";

export interface Selection {
  inventory: Inventory;
  hosts: InventoryHost[];
}

/** The project's inventory, and the hosts that `--host` and `--stack` choose from it. */
export function select(options: Pick<Options, "host" | "stack">): Selection {
  const inventory = loadInventory(findProject());
  return { inventory, hosts: selectHosts(inventory, { hosts: options.host, stacks: options.stack }) };
}
