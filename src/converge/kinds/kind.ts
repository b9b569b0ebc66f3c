import type { z } from "zod";
import type { Redactor } from "../../secrets/redact.js";
import type { Machine } from "../declaration.js";
import type { Layout } from "../layout.js";
import type { Observed, Probe } from "../observe.js";
import type { Plan } from "../plan.js";
import type { Secrets } from "../secrets.js";

export interface Site {
  machine: Machine;
  layout: Layout;
}

export interface Planning extends Site {
  observed: Observed;
  plan: Plan;
  secrets: Secrets;
  /** Text from the host passes through this before it enters the plan. */
  redactor: Redactor;
  /** For hashes of values, which the manifest keeps in place of the values. */
  salt: string;
  /** The project's folder on the controller. */
  root: string;
  /** The whole scope is being removed, not just some of its items. */
  leaving: boolean;
}

/**
 * How one section of a declaration is observed and converged. `declared` is undefined when the section is gone, and
 * `applied` when it was never applied. Neither method touches a host.
 */
export interface Kind<Declared, Applied> {
  /** What the manifest records about this section. */
  applied: z.ZodType<Applied>;
  /** With no `applied`, this must already ask all that a host without pending removals needs: one round trip. */
  probes(declared: Declared | undefined, applied: Applied | undefined, site: Site): Probe[];
  /** Adds to the plan, and returns what the manifest should record once the plan is carried out. */
  plan(declared: Declared | undefined, applied: Applied | undefined, planning: Planning): Applied | undefined;
}

/** Every name in either map, sorted. */
export function namesIn(declared: object = {}, applied: object = {}): string[] {
  return [...new Set([...Object.keys(declared), ...Object.keys(applied)])].sort();
}
