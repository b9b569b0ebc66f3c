import { sh } from "../../shell.js";
import type { GatewayRole } from "../declaration.js";
import type { Host } from "../host.js";

/** A live gateway rewrites its heartbeat every 30 seconds or, if its threads are all busy, its report every 60. */
export const frozenAfterSeconds = 90;
const lookEverySeconds = 10;

/** Prints nothing unless the process that wrote the report has written a heartbeat, which some releases never do. */
const sumSignsOfLife = ({ home }: GatewayRole): string => sh`
  heartbeat=$(read_small ${home}/state/gateway.heartbeat 4096) || exit 0
  report=$(read_small ${home}/gateway_state.json) || exit 0
  pid=$(printf %s "$heartbeat" | sed -n 's/^{"pid": *\\([0-9]*\\),.*/\\1/p')
  case $report in *'"pid":'"$pid",*) printf %s "$heartbeat$report" | cksum ;; esac`;

/** For a loop that waits on gateways: the function tells whether one has written nothing for too long to be alive. */
export function frozenCheck(host: Pick<Host, "run">): (role: GatewayRole, elapsedSeconds: number) => Promise<boolean> {
  const seen = new Map<string, { sum: string; since: number; lookedAt: number }>();
  return async (role, now) => {
    const last = seen.get(role.home);
    if (now - (last?.lookedAt ?? 0) < lookEverySeconds) return false;
    const sum = await host.run("reading the gateway's heartbeat", sumSignsOfLife(role));
    const since = sum && sum === last?.sum ? last.since : now;
    seen.set(role.home, { sum, since, lookedAt: now });
    return now - since >= frozenAfterSeconds;
  };
}
