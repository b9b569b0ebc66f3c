import type { StatusCheck } from "../../../src/converge/status-check.js";
import { chorus } from "./kind.js";
import type { ChorusAgents } from "./server.js";
import { chorusStatus } from "./status.js";

export interface ChorusItems {
  chorus?: ChorusAgents;
}

export const chorusKinds = { chorus };

export const chorusChecks: StatusCheck[] = [chorusStatus];
