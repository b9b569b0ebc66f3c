// The part of a fleet's `policy` that bears on what is found on its hosts. The names are stable.
import type { Items } from "../../src/converge/declaration.js";
import { dangerRules, type DangerName } from "./dangers.js";

/** Rules that only a host can break. */
export const hostRuleNames = [
  "managed-scope-moved",
  "unreadable-settings",
  "undeclared-item",
  "not-confined",
  "privileged-account",
  "sandbox-bypass",
  "shared-token",
] as const;

export type RuleName = DangerName | "overridden-key" | (typeof hostRuleNames)[number];

/** A rule that is not listed makes drift, or a finding of `audit`. */
export type Relaxed = Partial<Record<RuleName, "warn" | "ignore">>;

declare module "../../src/converge/declaration.js" {
  interface Items {
    policy?: Relaxed;
  }
}

const names = new Set<string>([...Object.keys(dangerRules), "overridden-key", ...hostRuleNames]);

export function policyItems(policy: Record<string, string | undefined> = {}): Items {
  const relaxed = Object.entries(policy).filter(([name, response]) => names.has(name) && response !== "error");
  return relaxed.length > 0 ? { policy: Object.fromEntries(relaxed) } : {};
}
