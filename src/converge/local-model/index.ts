import type { StatusCheck } from "../status/check.js";

export type LocalModelItems = object;

export const localModelKinds = {};

export const localModelChecks: StatusCheck[] = [];
