import type { StatusCheck } from "../status/check.js";

export type TccItems = object;

export const tccKinds = {};

export const tccChecks: StatusCheck[] = [];
