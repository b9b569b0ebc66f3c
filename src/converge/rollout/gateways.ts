import type { GatewayRole, Items } from "../declaration.js";
import type { ServiceRef } from "../managers/manager.js";

export function gatewaysOf({ services = {} }: Items): { ref: ServiceRef; role: GatewayRole }[] {
  return Object.entries(services).flatMap(([name, { manager, path, gateway }]) =>
    gateway ? [{ ref: { name, manager, path }, role: gateway }] : [],
  );
}
