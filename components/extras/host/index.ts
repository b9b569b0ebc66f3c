import type { StatusCheck } from "../../../src/converge/status-check.js";
import { installers, type InstallerItem } from "./installers.js";
import { serviceCheck } from "./service-status.js";
import { suppliedFiles, type SuppliedFile } from "./supplied-files.js";

export interface ExtrasItems {
  /** By absolute path. */
  suppliedFiles?: Record<string, SuppliedFile>;
  /** By name, in the order in which they run. */
  installers?: Record<string, InstallerItem>;
}

export const extrasKinds = { suppliedFiles, installers };

export const extrasChecks: StatusCheck[] = [serviceCheck];
