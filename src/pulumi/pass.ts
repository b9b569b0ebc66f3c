// One visit to a stack, for all of its hosts or only some.
import type { InventoryHost } from "../inventory/load.js";
import type { EngineRun } from "./engine/run.js";

export type Pass = Pick<EngineRun, "stack" | "only">;

export function hostsOf({ stack, only }: Pass, hosts: InventoryHost[]): InventoryHost[] {
  return hosts.filter((host) => host.stack === stack && (only?.includes(host.name) ?? true));
}
