// What to report for a host that a command could not work on. A laptop that is away, and a hold, fail no run.
import type { Target } from "../converge/declaration.js";
import { messageOf, UnreachableError } from "../errors.js";
import { resultOf, type HostResult } from "../events.js";
import { plural } from "../text.js";

const away = "it is away";
const held = "it is held, and is left alone";

/**
 * The one place where an error becomes a host's status. `otherwise` is the command's word for any other failure.
 * Pass `hasBegun` once a command may have changed the host: from then on a lost laptop is a failure too.
 */
export function statusOfError<const Failed extends string>(
  target: Pick<Target, "login">,
  error: unknown,
  otherwise: Failed,
  hasBegun = false,
): { status: "away"; problem?: undefined } | { status: "unreachable" | Failed; problem: string } {
  // Only a host that does not answer is away. A changed host key or a refused login comes from a machine that is there.
  if (!hasBegun && target.login.mayBeAway && error instanceof UnreachableError) return { status: "away" };
  return { status: error instanceof UnreachableError ? "unreachable" : otherwise, problem: messageOf(error) };
}

/** For `preview` and `up`. */
export function resultOfError(target: Pick<Target, "name" | "login">, error: unknown, hasBegun?: boolean): HostResult {
  const { status, problem = awayText() } = statusOfError(target, error, "failed", hasBegun);
  return resultOf(target.name, status, { problem });
}

export function awayText(seenAt?: string): string {
  return `${away}${seenAt ? `, and was ${lastSeen(seenAt)}` : ""}. A run after its return catches it up.`;
}

export function heldText(hold: string): string {
  return `${held}: ${hold}\n\`hermes-fleet start\` lifts the hold.`;
}

/** Whether a resource's `pending` is one of the texts above. */
export function isSkipReason(pending: string): boolean {
  return pending.startsWith(away) || pending.startsWith(held);
}

const units = { day: 86_400_000, hour: 3_600_000, minute: 60_000 };

export function lastSeen(at: string, now = Date.now()): string {
  const gone = now - Date.parse(at);
  const [unit, size] = Object.entries(units).find(([, one]) => gone >= one) ?? [];
  return `last seen ${unit && size ? plural(Math.floor(gone / size), unit) : "less than a minute"} ago (${at})`;
}
