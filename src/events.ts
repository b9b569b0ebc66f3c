import type { Change } from "./converge/change.js";
import type { Override } from "./converge/host.js";
import type { Unproved } from "./converge/plan.js";

type Digests = Record<string, string>;

/** What an apply would do to one scope of one host, as named digests that can be compared and give no value away. */
export interface Effects {
  /** Each section of the declaration. */
  declared: Digests;
  secrets: Digests;
  /** Each change, restart and stop. Absent for an account that has yet to be made, which gets all that is declared. */
  onHost?: Digests;
}

/** What one command found or did on one host. It contains no secret. */
export interface HostResult {
  host: string;
  status: "unchanged" | "changed" | "removed" | "released" | "away" | "held" | "unreachable" | "failed" | "skipped";
  changes: Change[];
  /** Running services that were, or would be, restarted. */
  restarts: string[];
  /** Services that were, or would be, stopped for good. */
  stops: string[];
  notes: string[];
  /** The agents that were not seen to answer after a change that was kept. The notes say it too. */
  unproved?: Unproved[];
  /** What went wrong, or why it is `away` or `held`. */
  problem?: string;
}

export type FleetEvent =
  | { type: "progress"; host: string; doing: string }
  /** The host was read, matches, and needs no apply. */
  | { type: "same"; host: string; notes?: string[] }
  | ({ type: "result" } & HostResult)
  /** What a preview that is to be approved found: the effects on one scope, or a resource to delete. */
  | { type: "planned"; effects?: Record<string, Effects>; removal?: string }
  /** The result of one installer, which is later merged into its host's result. */
  | ({ type: "installer" } & HostResult);

/** The variable with the path of the socket on which the CLI receives the provider's events. */
export const eventsVariable = "HERMES_FLEET_EVENTS";

/** The variable that lists the hosts that this run targets, so that the Pulumi program need not declare the rest. */
export const targetsVariable = "HERMES_FLEET_TARGETS";

/** The variable that tells the Pulumi program and the provider which safeguards the operator has switched off. */
export const overridesVariable = "HERMES_FLEET_OVERRIDES";

/** The variable that is set when nobody has seen a preview of the run. */
export const unattendedVariable = "HERMES_FLEET_UNATTENDED";

/** The variable with the path of the approval that a preview is to fill, or that an apply is bound to. */
export const approvalVariable = "HERMES_FLEET_APPROVAL";

export function overridesOfRun(): Override[] {
  const named = process.env[overridesVariable]?.split(",") ?? [];
  return (["drain", "canaries", "backup", "stale"] as const).filter((override) => named.includes(override));
}

export function resultOf(host: string, status: HostResult["status"], details: Partial<HostResult> = {}): HostResult {
  return { host, status, changes: [], restarts: [], stops: [], notes: [], ...details };
}

/** The result of a host that a stack lets go of, because the inventory has it under another name or in another stack. */
export function releasedTo({ name, stack }: { name: string; stack: string }, host: string): HostResult {
  return resultOf(host, "released", { notes: [`it is now ${name} in stack ${stack}`] });
}
