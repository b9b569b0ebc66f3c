import type { GatewayRole } from "../../src/converge/declaration.js";
import type { PlistValue } from "../../src/converge/managers/launchd/syntax.js";
import * as z from "zod";

/** A time by the host's own clock. A field that is left out matches every value. */
export interface CalendarTime {
  minute: number;
  hour?: number;
  /** 0 is Sunday. Never together with `day`: launchd would take either, and systemd both. */
  weekday?: number;
  day?: number;
}

/** When a timer fires, in the terms that launchd and systemd share. */
export type Schedule = { everySeconds: number } | { at: CalendarTime[] };

const calendarTime = z
  .strictObject({
    minute: z.int().min(0).max(59).describe("The minute, from 0 to 59."),
    hour: z.int().min(0).max(23).optional().describe("The hour by the host's clock. By default, every hour."),
    weekday: z.int().min(0).max(6).optional().describe("The day of the week, where 0 is Sunday. Not with `day`."),
    day: z.int().min(1).max(31).optional().describe("The day of the month. Not with `weekday`."),
  })
  .refine(({ weekday, day }) => weekday === undefined || day === undefined, "takes weekday or day, not both");

export const scheduleSchema = z.union([
  z.strictObject({ everySeconds: z.int().min(1).describe("The seconds from one run to the next.") }),
  z.strictObject({ at: z.array(calendarTime).min(1).describe("The times at which it runs.") }),
]);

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
  /** On a Mac, the program of a signed app that starts the job's launcher, and to which privacy grants are given. */
  applet?: string;
  /** Paths whose change restarts it. */
  watches?: string[];
  /** The name of the sandbox that it runs in, unless that is off. */
  sandbox?: string;
  /** The inventory key that asks for it, which reports of its drift name. */
  setting?: string;
  /** Present when the program is a Hermes gateway, which is drained, and must prove its health. */
  gateway?: GatewayRole;
  /** A script to start with the program, outside any sandbox. It takes the signal and pid that end a hung program. */
  watchdog?: string;
  systemd?: Partial<Record<"Unit" | "Service", Record<string, string | number | boolean>>>;
  launchd?: Record<string, PlistValue>;
}
