// Two reasons why a host may miss a run without failing it: it is a laptop that is away, or someone holds it.
import type { Target } from "../converge/declaration.js";
import { UnreachableError } from "../errors.js";
import { plural } from "../text.js";

const away = "it is away";
const held = "it is held, and is left alone";

/** Only silence is absence. A changed host key or a refused login comes from a machine that is there. */
export function isAway({ login }: Pick<Target, "login">, error: unknown): boolean {
  return Boolean(login.mayBeAway) && error instanceof UnreachableError;
}

export function awayText(seenAt?: string): string {
  return `${away}${seenAt ? `, and was ${lastSeen(seenAt)}` : ""}. A run after its return catches it up.`;
}

export function heldText(hold: string): string {
  return `${held}: ${hold}\n\`hermes-fleet start\` lifts the hold.`;
}

/** Whether a resource's `pending` is one of the texts above. */
export function isExcused(pending: string): boolean {
  return pending.startsWith(away) || pending.startsWith(held);
}

const units = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

export function lastSeen(at: string, now = Date.now()): string {
  const gone = now - Date.parse(at);
  const [unit, size] = Object.entries(units).find(([, one]) => gone >= one) ?? [];
  return `last seen ${unit && size ? plural(Math.floor(gone / size), unit) : "less than a minute"} ago (${at})`;
}
