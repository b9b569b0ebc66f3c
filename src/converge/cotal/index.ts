import type { StatusCheck } from "../status/check.js";

export type CotalItems = object;

export const cotalKinds = {};

export const cotalChecks: StatusCheck[] = [];
