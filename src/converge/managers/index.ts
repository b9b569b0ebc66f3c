import type { Machine } from "../declaration.js";
import { launchd } from "./launchd/index.js";
import type { ServiceManager } from "./manager.js";
import { systemd } from "./systemd.js";

export function managerOf(machine: Machine): ServiceManager {
  return machine.platform.startsWith("darwin") ? launchd : systemd;
}
