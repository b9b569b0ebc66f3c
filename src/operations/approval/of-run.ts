// The approval that this run is bound to. The engine's children find it through a variable. Plain `pulumi` has none.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { memoized } from "../../cache.js";
import type { Target } from "../../converge/index.js";
import { FleetError } from "../../errors.js";
import { approvalVariable, type Effects } from "../../events.js";
import { effectsOf, unapproved, type Prospect } from "./effects.js";

export interface Approval {
  salt: string;
  /** By `keyOf`. */
  effects: Record<string, Effects>;
  /** The resources that may be deleted, each as STACK/NAME. */
  removals: string[];
}

/** A preview fills it. */
export const newApproval = (): Approval => ({ salt: randomUUID(), effects: {}, removals: [] });

const read = memoized((path: string) => JSON.parse(readFileSync(path, "utf8")) as Approval);

let bound: Approval | undefined;

/** For a provider that runs in the CLI's own process. */
export function bindTo(approval: Approval | undefined): void {
  bound = approval;
}

export function approvalOfRun(): Approval | undefined {
  const path = process.env[approvalVariable];
  return bound ?? (path ? read(path) : undefined);
}

/** An installer's declaration has that one installer, and nothing else. */
export const keyOf = ({ name, scope, installers = {} }: Target): string =>
  [name, scope, ...Object.keys(installers)].join("/");

/** For a preview that is to be approved. */
export function effectsToApprove(prospect: Prospect): Record<string, Effects> {
  const approval = approvalOfRun();
  return approval ? { [keyOf(prospect.target)]: effectsOf(prospect, approval.salt) } : {};
}

const next = "preview it again, and approve that.";
const mostNamed = 10;

/** Call it only where there is something to do. */
export function requireApproved(prospect: Prospect): void {
  const approval = approvalOfRun();
  if (!approval) return;
  const approved = approval.effects[keyOf(prospect.target)];
  if (!approved)
    throw new FleetError("the preview that was approved had no plan for it, so it was left as it is.", next);
  const names = unapproved(approved, effectsOf(prospect, approval.salt));
  if (names.length === 0) return;
  const more = names.length > mostNamed ? [`and ${names.length - mostNamed} more`] : [];
  const problem = "what would happen is no longer what was approved, so it was left as it is. These differ:";
  throw new FleetError([problem, ...names.slice(0, mostNamed), ...more].join("\n    "), next);
}

export function requireApprovedRemoval(stack: string, name: string): void {
  if (approvalOfRun()?.removals.includes(`${stack}/${name}`) !== false) return;
  throw new FleetError(`the preview that was approved did not remove ${name}, so it was left as it is.`, next);
}
