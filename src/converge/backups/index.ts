import type { StatusCheck } from "../status/check.js";

export type BackupItems = object;

export const backupKinds = {};

export const backupChecks: StatusCheck[] = [];
