import type { Change } from "../converge/change.js";
import type { Target } from "../converge/declaration.js";
import type { Controller } from "../converge/host.js";
import { messageOf } from "../errors.js";
import { awayText, heldText, statusOfError } from "./host-status.js";
import { examine } from "./preview.js";

export interface Drift {
  host: string;
  /** `away`, `unreachable` and `unchecked` say nothing about the host's state. */
  status: "clean" | "drifted" | "held" | "away" | "unreachable" | "unchecked";
  changes: Change[];
  notes: string[];
  problem?: string;
}

/** Compares one host with its declaration. It takes no lock and writes nothing. */
export async function driftOf(target: Target, controller: Controller): Promise<Drift> {
  const host = target.name;
  try {
    const [{ plan, held }] = await examine(target, controller);
    const [{ refusals }, notes] = [plan, [...plan.notes]];
    const changes = [...plan.changes, ...plan.postponed];
    if (held) return { host, status: "held", changes, notes, problem: heldText(held) };
    const problem = refusals.map(messageOf).join("\n") || undefined;
    return { host, status: changes.length > 0 ? "drifted" : problem ? "unchecked" : "clean", changes, notes, problem };
  } catch (error) {
    const { status, problem = awayText() } = statusOfError(target, error, "unchecked");
    return { host, status, changes: [], notes: [], problem };
  }
}
