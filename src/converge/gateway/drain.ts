import { sh } from "../../shell.js";
import type { GatewayRole } from "../declaration.js";
import type { Host } from "../host.js";
import type { Step } from "../plan.js";
import { poll } from "../poll.js";
import { writeOver } from "../scripts.js";
import { frozenAfterSeconds, frozenCheck } from "./frozen.js";
import { checkGateways, type GatewayRef, type Health, type Reading } from "./health.js";

/** A gateway that has not noticed the marker by now is not going to. */
const noticeWithinSeconds = 15;

const markerOf = (role: GatewayRole): string => `${role.home}/.drain_request.json`;

const mark = (path: string): string => `${sh`[ ! -d ${path} ] || remove_tree ${path}`}\n${writeOver(path, "{}\n")}`;

export function takesWork({ state }: Health): boolean {
  return state === "serving" || state === "disconnected" || state === "draining";
}

/** Makes the gateways refuse new turns, all at once, and waits for those in flight, each up to its own limit. */
export function drain(gateways: GatewayRef[]): Step[] {
  return drainBy(checkGateways, gateways);
}

export function drainBy<Gateway extends { role: GatewayRole }>(
  check: (host: Host, gateways: Gateway[]) => Promise<(Gateway & Reading)[]>,
  gateways: Gateway[],
): Step[] {
  const toDrain = gateways.filter(({ role }) => role.drainSeconds > 0);
  const run = async (host: Host): Promise<void> => {
    const marks = toDrain.map(({ role }) => mark(markerOf(role)));
    await host.run("draining the gateway", marks.join("\n"), { keepsShell: true });
    let waiting = toDrain;
    let reportedWork = 0;
    const isFrozen = frozenCheck(host);
    for await (const elapsedSeconds of poll(longestLimit(toDrain))) {
      const busy = (await check(host, waiting)).filter((reading) => mayBeBusy(reading, elapsedSeconds));
      for (const { role, health } of busy.filter(({ role }) => elapsedSeconds >= role.drainSeconds))
        host.progress(`the drain limit of ${role.drainSeconds}s has passed, with ${health.work} in flight`);
      const inTime: typeof busy = [];
      for (const one of busy.filter(({ role }) => elapsedSeconds < role.drainSeconds)) {
        if (!(await isFrozen(one.role, elapsedSeconds))) inTime.push(one);
        else host.progress(`the gateway has had no heartbeat for ${frozenAfterSeconds}s, so its drain ends`);
      }
      if (inTime.length === 0) return;
      const work = inTime.reduce((sum, { health }) => sum + health.work, 0);
      if (work !== reportedWork)
        host.progress(`draining the gateway: ${work} in flight, for up to ${longestLimit(inTime)}s`);
      [waiting, reportedWork] = [inTime, work];
    }
  };
  return toDrain.length > 0 ? [{ doing: "draining the gateway", run }] : [];
}

function longestLimit(gateways: { role: GatewayRole }[]): number {
  return Math.max(...gateways.map(({ role }) => role.drainSeconds));
}

/** Until the gateway says that it is draining, its count of work leaves out API turns. */
function mayBeBusy({ health, status }: Reading, elapsedSeconds: number): boolean {
  if (status.state !== "running") return false;
  return health.state === "draining" ? health.work > 0 : elapsedSeconds <= noticeWithinSeconds;
}

export function undrain(role: GatewayRole): string {
  return sh`remove_tree ${markerOf(role)}`;
}
