import type { StatusCheck } from "../status/check.js";

export type ExtrasItems = object;

export const extrasKinds = {};

export const extrasChecks: StatusCheck[] = [];
