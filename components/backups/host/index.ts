import type { StatusCheck } from "../../../src/converge/status-check.js";
import { backups } from "./kind.js";
import type { Backups } from "./settings.js";
import { backupStatus } from "./status.js";

export interface BackupItems {
  backups?: Backups;
}

export const backupKinds = { backups };

export const backupChecks: StatusCheck[] = [backupStatus];
