import { onMac, type Machine } from "../../src/converge/declaration.js";
import type { Mechanism } from "./mechanism.js";
import { namespaces } from "./namespaces.js";

/** Undefined where no sandbox can be declared. */
export function mechanismOf(machine: Pick<Machine, "platform">): Mechanism | undefined {
  return onMac(machine) ? undefined : namespaces;
}
