import type { GatewayRole } from "../declaration.js";
import { withOutput } from "../kinds/confirm-started.js";
import type { ServiceRef } from "../managers/manager.js";
import type { Step } from "../plan.js";
import { poll } from "../poll.js";
import { checkGateway } from "./health.js";

export function confirmHealthy(service: ServiceRef, role: GatewayRole): Step {
  return {
    doing: "waiting for the gateway to serve",
    async run(host) {
      let problem = "";
      let since: number | undefined;
      for await (const _ of poll(role.healthyWithinSeconds)) {
        const [{ state, reason, hopeless }, status] = await checkGateway(host, service, role);
        if (state === "serving") return;
        since ??= status.startedAt;
        const finding = reason ? `${state} (${reason})` : state;
        problem = hopeless
          ? `the gateway is ${finding}.`
          : `after ${role.healthyWithinSeconds}s the gateway is still ${finding}.`;
        if (hopeless) break;
      }
      throw await withOutput(host, service, problem, since ?? 0);
    },
  };
}
