import { z } from "zod";
import type { Items, Machine } from "../../src/converge/declaration.js";
import { unitPath, unitWords } from "../../src/converge/managers/systemd-syntax.js";
import { fingerprint } from "../../src/hash.js";
import { renderTemplate } from "../../src/templates.js";
import { oneLine } from "../fields.js";
import type { Service } from "../service.js";

const directiveValue = z.union([
  oneLine.refine((value) => !value.trimEnd().endsWith("\\"), "must not end in a backslash"),
  z.number(),
  z.boolean(),
]);
const directives = z.record(z.string().regex(/^[A-Z][A-Za-z0-9]*$/, "must be a systemd directive"), directiveValue);

export const systemdOverridesSchema = z
  .strictObject({ Unit: directives.optional(), Service: directives.optional() })
  .describe("Directives added to the unit after our own, in systemd's syntax, such as `Service: { MemoryMax: 4G }`.");

export type SystemdOverrides = z.infer<typeof systemdOverridesSchema>;

export function renderSystemdUnit(service: Service, machine: Machine): Items {
  const { name, command, workingDirectory, environment, systemd, watches, gateway } = service;
  const unit = `hermes-fleet-${name}.service`;
  const definition = renderTemplate("systemd.service", {
    ...service,
    execStart: unitWords(command),
    environment: Object.entries(environment)
      .map(([variable, value]) => `${variable}=${value}`)
      .sort(),
    unitOverrides: linesOf(systemd?.Unit),
    serviceOverrides: linesOf(systemd?.Service),
  });
  const restartOn = fingerprint({ command, workingDirectory, environment, systemd });
  const path = unitPath(machine, unit);
  return { services: { [unit]: { manager: "systemd", path, definition, state: "running", restartOn, watches, gateway } } };
}

function linesOf(section: SystemdOverrides["Service"] = {}): string[] {
  return Object.entries(section)
    .map(([directive, value]) => `${directive}=${value}`)
    .sort();
}
