import { onMac, type Machine } from "./declaration.js";
import type { Observed, Probe } from "./observe.js";

/** A host's own clock, which may differ from ours. Times are in seconds since 1970. */
export interface Clock {
  now: number;
  /** When a Mac last woke. */
  wokeAt?: number;
  /** When a Linux host booted. */
  bootedAt?: number;
}

const readClock = (machine: Machine): string =>
  `date +%s; ${onMac(machine) ? "sysctl -n kern.waketime" : 'read -r _line _ </proc/uptime && echo "up $_line"'}`;

export const clockProbe = (machine: Machine): Probe => ({ script: readClock(machine) });

export function clockOf(machine: Machine, observed: Observed): Clock {
  const output = observed.output(readClock(machine));
  const numberAfter = (label: string): number | undefined =>
    Number(new RegExp(`^${label}(\\d+)`, "m").exec(output)?.[1]) || undefined;
  const [now = Date.now() / 1000, uptime] = [numberAfter(""), numberAfter("up ")];
  return { now, wokeAt: numberAfter("\\{ sec = "), bootedAt: uptime && now - uptime };
}

/** Such as "45 s", "12 min" or "3 days". */
export function spanText(seconds: number): string {
  if (seconds < 120) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}
