import type { StatusCheck } from "../status/check.js";

export type PowerItems = object;

export const powerKinds = {};

export const powerChecks: StatusCheck[] = [];
