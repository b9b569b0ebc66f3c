import * as z from "zod";
import type { Items, Machine } from "../../src/converge/declaration.js";
import { unitPath, unitWords } from "../../src/converge/managers/systemd-syntax.js";
import { fingerprint } from "../../src/hash.js";
import { renderTemplate } from "../../src/templates.js";
import type { Schedule, Service } from "../service/service.js";
import { oneLine } from "../spec/fields.js";

const directiveValue = z.union([
  oneLine.refine((value) => !value.trimEnd().endsWith("\\"), "must not end in a backslash"),
  z.number(),
  z.boolean(),
]);
const directives = z.record(z.string().regex(/^[A-Z][A-Za-z0-9]*$/, "must be a systemd directive"), directiveValue);

export const systemdOverridesSchema = z
  .strictObject({
    Unit: directives.optional().describe("Directives for the `[Unit]` section."),
    Service: directives.optional().describe("Directives for the `[Service]` section."),
  })
  .describe("Directives added to the unit after our own, in systemd's syntax, such as `Service: { MemoryMax: 4G }`.");

export function renderSystemdUnit(service: Service, machine: Machine): Items {
  const { name, command, workingDirectory, environment, systemd, watches, gateway, setting } = service;
  const unit = `hermes-fleet-${name}.service`;
  const definition = renderTemplate("systemd.service", {
    ...service,
    execStart: unitWords(command),
    // With Hermes's variables, it would pass for a process of the agent. `env` would take a path with `=` for one.
    startWatchdog:
      service.watchdog &&
      unitWords(["/usr/bin/env", "-i", "/bin/sh", "-c", 'exec "$0" "$@"', service.watchdog, "KILL"]),
    environment: linesOf(environment),
    unitOverrides: linesOf(systemd?.Unit),
    serviceOverrides: linesOf(systemd?.Service),
  });
  const restartOn = fingerprint({ command, workingDirectory, environment, systemd });
  const path = unitPath(machine, unit);
  if (!service.schedule) {
    return {
      services: {
        [unit]: { manager: "systemd", path, definition, state: "running", restartOn, watches, gateway, setting },
      },
    };
  }
  const timer = `hermes-fleet-${name}.timer`;
  const triggers = triggersOf(service.schedule);
  return {
    services: {
      [unit]: { manager: "systemd", path, definition, state: "waiting", restartOn, setting },
      [timer]: {
        manager: "systemd",
        path: unitPath(machine, timer),
        definition: renderTemplate("systemd.timer", { ...service, triggers }),
        state: "running",
        restartOn: fingerprint(triggers),
        setting: setting && `${setting}.schedule`,
      },
    },
  };
}

const weekdays = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];

function triggersOf(schedule: Schedule): string[] {
  if ("everySeconds" in schedule) {
    return [`OnActiveSec=${schedule.everySeconds}`, `OnUnitActiveSec=${schedule.everySeconds}`];
  }
  const field = (value?: number): string => value?.toString().padStart(2, "0") ?? "*";
  const times = schedule.at.map(({ minute, hour, weekday, day }) =>
    `${weekdays[weekday ?? -1] ?? ""} *-*-${field(day)} ${field(hour)}:${field(minute)}:00`.trim(),
  );
  // A time that passed while the host was off is made up for.
  return [...times.map((time) => `OnCalendar=${time}`), "Persistent=true"];
}

function linesOf(section: Record<string, string | number | boolean> = {}): string[] {
  return Object.entries(section)
    .map(([directive, value]) => `${directive}=${value}`)
    .sort();
}
