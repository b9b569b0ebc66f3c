// A credential that is written out in the inventory stays there: Pulumi is given the host without it.
import { isMap } from "../../src/json.js";
import { Redactor } from "../../src/secrets/redact.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import type { HostSpec } from "./feature.js";

/** The keys that take free text. `installers` is left out, since a delete runs from what the state has kept. */
const freeText = [
  "env",
  "config",
  "mcpServers",
  "gateway",
  "installEnv",
  "profiles",
  "cotal",
  "services",
  "files",
  "ship",
  "jobs",
  "installer",
  "localModel",
  "desktop",
];
const parentsOfFreeText = ["hermes", "backups"];

/** The host with whatever looks like a credential blanked, and the texts that were blanked. */
export function withoutLiterals(spec: HostSpec): { spec: HostSpec; literals: string[] } {
  const redactor = new Redactor();
  const literals: string[] = [];
  const mask = (key: string, value: unknown): unknown => {
    if (isSecretRef(value)) return value;
    if (Array.isArray(value)) {
      // In a command, `--token` names the word after it.
      const nameOf = (previous: unknown): string =>
        typeof previous === "string" && previous.startsWith("--") ? previous : key;
      return value.map((one, index) => mask(nameOf(value[index - 1]), one));
    }
    if (isMap(value)) return mapValues(value, (name, one) => mask(`${key}.${name}`, one));
    if (typeof value !== "string") return value;
    const masked = redactor.value(key, value);
    if (masked !== value) literals.push(value);
    return masked;
  };
  const within = (map: object): object =>
    mapValues(map, (key, value) =>
      freeText.includes(key)
        ? mask(key, value)
        : parentsOfFreeText.includes(key) && isMap(value)
          ? within(value)
          : value,
    );
  const masked = within(spec) as HostSpec;
  return { spec: literals.length > 0 ? masked : spec, literals };
}

export function mapValues(map: object, change: (key: string, value: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(key, value)]));
}
