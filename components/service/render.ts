import * as z from "zod";
import { onMac, type Items, type Machine } from "../../src/converge/declaration.js";
import { launchdOverridesSchema, renderLaunchAgent } from "../launch-agent/render.js";
import { confined } from "../sandbox/service.js";
import type { Place } from "../spec/feature.js";
import { expand, hostPath, oneLine, variableName } from "../spec/fields.js";
import type { Refuse } from "../spec/refuse.js";
import { renderSystemdUnit, systemdOverridesSchema } from "../systemd-unit/render.js";
import { scheduleSchema as scheduleInWords, timesOf } from "./schedule-text.js";
import { scheduleSchema, type Service } from "./service.js";

/** The one way to reach the raw unit or plist. */
export const overridesShape = {
  systemd: systemdOverridesSchema.optional(),
  launchd: launchdOverridesSchema.optional(),
};

export const domainSchema = z
  .enum(["gui", "system"])
  .default("gui")
  .describe(
    "On a Mac: `gui` can drive the desktop, but needs its user logged in. `system` starts at boot, and needs `admin`.",
  );

export function checkDomain({ domain, admin }: { domain?: string; admin?: string }, refuse: Refuse): void {
  if (domain !== "system" || admin) return;
  refuse(["domain"], "is system, where only root can install a job; set admin to a login that has passwordless sudo");
}

export const itemName = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, "must be lower-case letters, digits, - and _");

export const localNetworkSchema = z
  .boolean()
  .default(false)
  .describe("On a Mac, lets it reach other machines on the LAN. Login Items then lists it as `osascript`.");

/** How an operator describes a service of their own. */
export const serviceShape = {
  name: itemName
    .optional()
    .describe("The service's name on the host, after our prefix. It defaults to the resource's name."),
  description: oneLine.optional().describe("What `systemctl status` calls it. By default, its name."),
  command: z
    .tuple([hostPath], z.string().regex(/^[^\0]*$/, "must not hold NUL"))
    .describe("The program and its arguments. No shell is involved, so `$HOME` and `*` stay literal."),
  workingDirectory: hostPath.default("~/").describe("The folder that it starts in, which must exist."),
  environment: z.record(variableName, oneLine).default({}).describe("Readable on the host, so no place for secrets."),
  schedule: z
    .union([scheduleInWords, scheduleSchema], { error: 'must be a time such as "03:00" or "every 6h", or a list' })
    .optional()
    .describe("Runs the program to its end at these times, written as for backups, instead of keeping it running."),
};

export function serviceFrom(spec: z.output<z.ZodObject<typeof serviceShape>>, { home }: Machine): Service {
  const { name = "", description = name, command, environment, schedule: when } = spec;
  const schedule = typeof when === "string" || Array.isArray(when) ? { at: timesOf(when) } : when;
  const [program, ...words] = command;
  const workingDirectory = expand(spec.workingDirectory, home);
  return { name, description, command: [expand(program, home), ...words], workingDirectory, environment, schedule };
}

export function renderService(declared: Service, place: Pick<Place, "machine" | "domain" | "sandboxes">): Items {
  const [{ machine, domain }, service] = [place, confined(declared, place)];
  return onMac(machine) ? renderLaunchAgent(service, machine, domain) : renderSystemdUnit(service, machine);
}
