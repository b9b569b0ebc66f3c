import type { Applied, Items } from "../declaration.js";
import type { GatewayRef } from "./health.js";

export function gatewaysOf({ services = {} }: Items | Applied = {}): GatewayRef[] {
  return Object.entries<NonNullable<(Items | Applied)["services"]>[string]>(services).flatMap(
    ([name, { manager, path, gateway }]) => (gateway ? [{ ref: { name, manager, path }, role: gateway }] : []),
  );
}
