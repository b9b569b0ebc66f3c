import { withOutput } from "../confirm-started.js";
import type { Host } from "../host.js";
import type { Step } from "../plan.js";
import { poll } from "../poll.js";
import { checkGateways, type GatewayRef } from "./health.js";

/** Waits until every gateway serves. The step fails as soon as one of them fails, or passes its own time limit. */
export function confirmHealthy(gateways: GatewayRef[]): Step[] {
  return gateways.length > 0
    ? [{ doing: "waiting for the gateway to serve", run: (host) => awaitServing(host, gateways) }]
    : [];
}

export async function awaitServing(host: Host, gateways: GatewayRef[]): Promise<void> {
  const firstStarts = new Map<string, number | undefined>();
  let waiting = gateways;
  for await (const elapsedSeconds of poll(Math.max(...gateways.map(({ role }) => role.healthyWithinSeconds)))) {
    const unready = (await checkGateways(host, waiting)).filter(({ health }) => health.state !== "serving");
    if (unready.length === 0) return;
    for (const { ref, role, health, status } of unready) {
      const since = firstStarts.get(ref.name) ?? status.startedAt;
      firstStarts.set(ref.name, since);
      if (!health.hopeless && elapsedSeconds < role.healthyWithinSeconds) continue;
      const finding = health.reason ? `${health.state} (${health.reason})` : health.state;
      const problem = health.hopeless
        ? `the gateway is ${finding}.`
        : `after ${role.healthyWithinSeconds}s the gateway is still ${finding}.`;
      throw await withOutput(host, ref, problem, since ?? 0);
    }
    waiting = unready;
  }
}
