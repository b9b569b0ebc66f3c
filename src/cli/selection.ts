import { loadForRescue, loadInventory, type Inventory, type InventoryHost } from "../inventory/load.js";
import { selectHosts } from "../inventory/select.js";
import { findProject } from "../project.js";
import { printable } from "../report/changes.js";
import type { Options } from "./run.js";

export interface Selection {
  inventory: Inventory;
  hosts: InventoryHost[];
}

/** The project's inventory, and the hosts that `--host` and `--stack` choose from it. */
export function select(options: Pick<Options, "host" | "stack">): Selection {
  return chosenFrom(loadInventory(findProject()), options);
}

/** Like `select`, for a command that applies nothing and must still run when the inventory fails its checks. */
export function selectForRescue(options: Pick<Options, "host" | "stack">): Selection {
  const { inventory, ignored } = loadForRescue(findProject());
  if (ignored) console.error(printable(`warning: the inventory cannot be applied as it is:\n${ignored.message}`));
  return chosenFrom(inventory, options);
}

function chosenFrom(inventory: Inventory, options: Pick<Options, "host" | "stack">): Selection {
  return { inventory, hosts: selectHosts(inventory, { hosts: options.host, stacks: options.stack }) };
}
