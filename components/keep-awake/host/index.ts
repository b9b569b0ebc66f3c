import type { StatusCheck } from "../../../src/converge/status-check.js";
import { awakeCheck } from "./awake.js";
import type { PmsetSettings } from "./pmset-settings.js";
import { pmset } from "./pmset.js";
import { rebootCheck } from "./reboot.js";

export interface PowerItems {
  /** A Mac's power settings on mains power. */
  pmset?: PmsetSettings;
}

export const powerKinds = { pmset };

export const powerChecks: StatusCheck[] = [rebootCheck, awakeCheck];
