import { onMac, type Machine } from "../../src/converge/declaration.js";
import type { Mechanism } from "./mechanism.js";
import { namespaces } from "./namespaces.js";
import { seatbelt } from "./seatbelt.js";

export function mechanismOf(machine: Pick<Machine, "platform">): Mechanism {
  return onMac(machine) ? seatbelt : namespaces;
}
