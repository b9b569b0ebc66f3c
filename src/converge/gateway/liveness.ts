// What a gateway's report of itself cannot show: that it has frozen since, or that it keeps dying.
import { sh } from "../../shell.js";
import { clockOf, clockProbe, spanText } from "../clock.js";
import type { Machine } from "../declaration.js";
import type { ServiceStatus } from "../managers/manager.js";
import type { Observed, Probe } from "../observe.js";
import { hostScript } from "../scripts.js";
import { probesForGateways, readGateways, type GatewayRef, type Health, type Reading } from "./health.js";

export interface Liveness {
  state: Health["state"] | "hung";
  /** Not redacted. */
  reason?: string;
  /** The evidence that overruled the gateway's own report. */
  overruledBy?: "heartbeat" | "restarts";
  /** It has run for long enough to write a heartbeat, and has written none. */
  lacksHeartbeat?: boolean;
}

export interface Signs {
  now: number;
  /** A number is for how many seconds it has been silent. */
  heartbeat: "beating" | "none" | number;
  /** The lines of Hermes's exit log that `readStarts` picks. */
  starts: string;
}

/** Crashes longer ago than this are history. */
const recentSeconds = 15 * 60;
/** Until it has run for this long after a crash, it may be on its way to the next. */
const settleSeconds = 30;

const checkHeartbeats = (gateways: GatewayRef[]): string =>
  [
    hostScript("host/heartbeat").replace(/^ *#.*\n/gm, ""),
    ...gateways.map(({ role }) => sh`check_heartbeat ${role.home}`),
  ].join("\n");

// Service managers count restarts, but do not say when they were. Hermes logs each start, and each requested restart.
const readStarts = (home: string): string => sh`
  log=${home}/logs/gateway-exit-diag.log
  [ ! -f "$log" ] || tail -c 65536 "$log" | grep -aEo '"ts": "[^"]+", "tag": "gateway.start"|"code": 75,|"gateway.exit_clean"'`;

export function livenessProbes(gateways: GatewayRef[], machine: Machine): Probe[] {
  return [
    // It may wait, so what depends on the time comes after it.
    ...(gateways.length > 0 ? [{ script: checkHeartbeats(gateways) }] : []),
    ...probesForGateways(gateways, machine),
    ...gateways.map(({ role }) => ({ script: readStarts(role.home) })),
    clockProbe(machine),
  ];
}

export type LiveGateway = GatewayRef & Reading & { liveness: Liveness };

export function readLiveness(gateways: GatewayRef[], observed: Observed, machine: Machine): LiveGateway[] {
  const { now } = clockOf(machine, observed);
  return readGateways(gateways, observed, machine).map((gateway, index) => {
    const answer = observed.output(checkHeartbeats(gateways)).split("\n")[index];
    const heartbeat = answer === "beating" ? answer : Number(answer) || "none";
    const starts = observed.output(readStarts(gateway.role.home));
    return { ...gateway, liveness: judgeLiveness(gateway, { now, heartbeat, starts }) };
  });
}

export function judgeLiveness({ health, status }: Reading, { now, heartbeat, starts }: Signs): Liveness {
  const reported = { state: health.state, reason: health.reason };
  if (status.state !== "running" || health.state === "crash-looping") return reported;
  if (typeof heartbeat === "number") {
    return { state: "hung", reason: `no heartbeat for ${spanText(heartbeat)}`, overruledBy: "heartbeat" };
  }

  const uptime = now - (status.startedAt ?? 0);
  const crashes = crashTimes(status, starts).filter((at) => now - at < recentSeconds);
  const upFor = `has been up for ${spanText(uptime)}`;
  if (crashes.length > 1) {
    // A loop is over once the gateway has clearly outlived its earlier runs.
    const usualLife = (crashes.at(-1)! - crashes[0]!) / (crashes.length - 1);
    const reason = `it was restarted ${crashes.length} times after exiting by itself, and ${upFor}`;
    if (uptime < 2 * Math.max(settleSeconds, usualLife))
      return { state: "crash-looping", reason, overruledBy: "restarts" };
  }
  if (health.state !== "serving") return reported;
  if (now - (crashes.at(-1) ?? 0) < settleSeconds) {
    return { state: "starting", reason: `it exited by itself, and ${upFor}`, overruledBy: "restarts" };
  }
  return { ...reported, lacksHeartbeat: heartbeat === "none" && uptime > 2 * settleSeconds };
}

/** When it was started again after each exit that nobody asked for. A start on purpose resets the manager's count. */
function crashTimes({ restarts, startedAt = 0 }: ServiceStatus, log: string): number[] {
  if (restarts === 0) return [];
  const starts = [...log.matchAll(/("gateway.exit_clean"\n)?("code": 75,\n)?"ts": "([^"]+)"/g)].map(
    ([, clean, wasRequested, time], index) => ({
      at: Date.parse(time!) / 1000,
      wasRequested,
      followsNoCrash: index === 0 || Boolean(clean),
    }),
  );
  const isLogged = (starts.at(-1)?.at ?? -1) >= startedAt;
  if (!isLogged) return Array<number>(Math.min(restarts, 1000)).fill(startedAt);
  // From 0.22, a gateway that starts beside another may exit at once to be started again, and logs nothing of that.
  const isExcused = (start: (typeof starts)[number], index: number): boolean =>
    Boolean(start.wasRequested) || (index === 0 && start.followsNoCrash);
  return starts.slice(-restarts).flatMap((start, index) => (isExcused(start, index) ? [] : start.at));
}
