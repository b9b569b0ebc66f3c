import type { StatusCheck } from "../status/check.js";

export type ProfileItems = object;

export const profileKinds = {};

export const profileChecks: StatusCheck[] = [];
