import type { Target } from "../../converge/declaration.js";
import type { Controller } from "../../converge/host.js";
import { resultOf, type HostResult } from "../../events.js";
import { statusOf } from "./status.js";

/** A canary with nothing to change is never applied, so nothing else would notice that it has stopped serving. */
export async function canaryFault(target: Target, controller: Controller): Promise<HostResult | undefined> {
  const { host, status, gateways, problem } = await statusOf(target, controller);
  if (status === "serving" || status === "parked") return undefined;
  const reason = gateways.find(({ state }) => state !== "serving")?.reason;
  if (status === "held") return resultOf(host, status, { problem: `${problem}\nA held canary has not passed.` });
  return resultOf(host, status === "unreachable" ? status : "failed", {
    problem:
      problem ?? `this canary matches the inventory, but its gateway is ${status}${reason ? ` (${reason})` : ""}.`,
  });
}
