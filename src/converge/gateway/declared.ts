import type { Items } from "../declaration.js";
import type { GatewayRef } from "./health.js";

export function gatewaysOf({ services = {} }: Items): GatewayRef[] {
  return Object.entries(services).flatMap(([name, { manager, path, gateway }]) =>
    gateway ? [{ ref: { name, manager, path }, role: gateway }] : [],
  );
}
