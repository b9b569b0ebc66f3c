import { targetIn } from "../../components/declare.js";
import type { Target } from "../converge/declaration.js";
import { FleetError } from "../errors.js";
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

export function targetsOf({ inventory, hosts }: Selection): Target[] {
  return hosts.map((host) => {
    try {
      return targetIn(inventory, host);
    } catch (error) {
      throw error instanceof FleetError ? new FleetError(`${host.name}: ${error.problem}`, error.next) : error;
    }
  });
}
