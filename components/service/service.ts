import type { GatewayRole } from "../../src/converge/declaration.js";
import type { PlistValue } from "../../src/converge/managers/launchd/syntax.js";
import type { Schedule } from "./schedule.js";

/** A supervised program, described once for every service manager. */
export interface Service {
  /** Becomes `hermes-fleet-<name>.service`, or the label `ai.hermes.fleet.<name>`. */
  name: string;
  description: string;
  /** The program, by absolute path, and its arguments. No shell reads them. */
  command: string[];
  workingDirectory: string;
  environment: Record<string, string>;
  /** Makes it a timer: it runs to its end at these times, instead of being kept running. */
  schedule?: Schedule;
  /** On a Mac, it must reach other machines on the LAN. A gateway does by default. */
  localNetwork?: boolean;
  /** Paths whose change restarts it. */
  watches?: string[];
  /** The inventory key that asks for it, which reports of its drift name. */
  setting?: string;
  /** Present when the program is a Hermes gateway, which is drained, and must prove its health. */
  gateway?: GatewayRole;
  systemd?: Partial<Record<"Unit" | "Service", Record<string, string | number | boolean>>>;
  launchd?: Record<string, PlistValue>;
}
