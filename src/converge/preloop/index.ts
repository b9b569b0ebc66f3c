import type { StatusCheck } from "../status/check.js";

export type PreloopItems = object;

export const preloopKinds = {};

export const preloopChecks: StatusCheck[] = [];
