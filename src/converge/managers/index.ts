import { onMac, type Machine } from "../declaration.js";
import { launchd } from "./launchd/index.js";
import type { ServiceManager } from "./manager.js";
import { systemd } from "./systemd.js";

export function managerOf(machine: Machine): ServiceManager {
  return onMac(machine) ? launchd : systemd;
}
