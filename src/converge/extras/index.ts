import type { StatusCheck } from "../status/check.js";
import { serviceCheck } from "./service-status.js";
import { suppliedFiles, type SuppliedFile } from "./supplied-files.js";

export interface ExtrasItems {
  /** By absolute path. */
  suppliedFiles?: Record<string, SuppliedFile>;
}

export const extrasKinds = { suppliedFiles };

export const extrasChecks: StatusCheck[] = [serviceCheck];
