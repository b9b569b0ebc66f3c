import type { Change } from "../../converge/change.js";
import { isMap } from "../../json.js";
import { itemLabel } from "../../report/changes.js";
import type { Inputs } from "./inputs.js";

/**
 * The inputs as they would read had they declared what the host really has. The engine compares them with the
 * program's, so a hand edit shows in `pulumi preview --diff`, and `pulumi up` repairs it.
 */
export function observedInputs(
  inputs: Inputs,
  changes: readonly Change[],
): Inputs & { found?: Record<string, unknown> } {
  const declared = structuredClone(inputs.declared);
  const found: Record<string, unknown> = {};
  for (const change of changes) {
    // A blanked credential reads the same whatever the host has.
    if (change.at && !inputs.host.hasLiterals) setAt(declared as Record<string, unknown>, change.at, change.observed);
    else
      found[itemLabel(change)] =
        change.observed ?? { add: "missing", change: "different", remove: "present" }[change.action];
  }
  return { ...inputs, declared, ...(Object.keys(found).length > 0 && { found }) };
}

function setAt(map: Record<string, unknown>, [key = "", ...rest]: string[], value: unknown): void {
  if (rest.length === 0) {
    // Pulumi takes null for an absent property, which would hide a key that someone emptied.
    map[key] = value === null ? "(null)" : value;
    return;
  }
  const child = map[key];
  setAt(isMap(child) ? child : (map[key] = {}), rest, value);
}
