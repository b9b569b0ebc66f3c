import type { StatusCheck } from "../../../src/converge/status-check.js";
import type { Enrolments } from "./enrolment.js";
import { preloop } from "./kind.js";
import { preloopCheck } from "./status.js";

export interface PreloopItems {
  preloop?: Enrolments;
}

export const preloopKinds = { preloop };

export const preloopChecks: StatusCheck[] = [preloopCheck];
