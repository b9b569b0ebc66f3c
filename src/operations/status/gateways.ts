import type { LiveGateway, Liveness } from "../../converge/gateway/liveness.js";
import type { Finding } from "../../converge/status-check.js";
import type { Redactor } from "../../secrets/redact.js";

export interface GatewayStatus {
  service: string;
  state: Liveness["state"] | "self-parked";
  reason?: string;
  pid?: number;
}

/** Hermes exits with this when trying again cannot help, and its supervisor then leaves it off. */
const exitForBadConfig = 78;

const usualReasons: Partial<Record<Liveness["state"], string>> = {
  unloaded: "the service manager does not have it, so nothing keeps it running; apply to put it back",
  stopped: "it was stopped, and stays so; apply to start it, or run `hermes-fleet start` if it is held",
  "crash-looping": "it keeps exiting, and being started again",
};

export function gatewayStatusOf({ ref, liveness, status }: LiveGateway, redactor: Redactor): GatewayStatus {
  const isSelfParked = liveness.state === "failed" && status.lastExit === exitForBadConfig;
  const state = isSelfParked ? "self-parked" : liveness.state;
  const reason = isSelfParked
    ? `it parked itself, and stays off until the next apply: ${liveness.reason}`
    : (liveness.reason ?? usualReasons[liveness.state]);
  return { service: ref.name, state, reason: reason && redactor.text(reason), pid: status.pid };
}

export function livenessFindings({ ref: { name }, liveness }: LiveGateway, host: string): Finding[] {
  const { state, overruledBy, lacksHeartbeat } = liveness;
  if (state === "hung") {
    const text = `${name} is hung; \`hermes-fleet doctor --host ${host}\` looks closer`;
    return [{ topic: "heartbeat", level: "failing", text }];
  }
  if (state === "crash-looping" || overruledBy === "restarts") {
    const text = `${name} does not stay up; \`hermes-fleet logs --host ${host}\` may show why`;
    return [{ topic: "restarts", level: "failing", text }];
  }
  const text = `${name} writes no heartbeat, so a hang would go unnoticed`;
  return lacksHeartbeat ? [{ topic: "heartbeat", level: "unknown", text }] : [];
}
