import type { StatusCheck } from "../status/check.js";

export type ChorusItems = object;

export const chorusKinds = {};

export const chorusChecks: StatusCheck[] = [];
