import type { Items } from "../../src/converge/declaration.js";
import { FleetError } from "../../src/errors.js";

/** Joins what several features render. They may share a file of keys, but never an item. */
export function combine(parts: Items[]): Items {
  const whole: Record<string, object> = {};
  for (const { keys = {}, ...sections } of parts) {
    for (const [kind, items] of Object.entries(sections)) addAll((whole[kind] ??= {}), items);
    for (const [path, owned] of Object.entries(keys)) {
      addAll((((whole.keys ??= {}) as Record<string, object>)[path] ??= {}), owned);
    }
  }
  return whole;
}

function addAll(section: object, items: object): void {
  const clash = Object.keys(items).find((name) => Object.hasOwn(section, name));
  if (clash) throw new FleetError(`${clash} is set by two parts of the declaration.`, "remove one of them.");
  Object.assign(section, items);
}
