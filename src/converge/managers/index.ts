import type { Machine } from "../declaration.js";
import type { ServiceManager } from "./manager.js";
import { systemd } from "./systemd.js";

const managers: Partial<Record<string, ServiceManager>> = { linux: systemd };

export function managerOf(machine: Machine): ServiceManager {
  return managers[machine.platform.split("-")[0]!]!;
}
