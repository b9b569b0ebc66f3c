import type * as z from "zod";
import type { Redactor } from "../secrets/redact.js";
import type { Machine } from "./declaration.js";
import type { Issued } from "./issued.js";
import type { Layout } from "./layout.js";
import type { Observed, Probe } from "./observe.js";
import type { Plan } from "./plan.js";
import type { Secrets } from "./secrets.js";
import type { Withdrawal } from "./vendors.js";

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
  /** A transaction is open: most likely this run's, which is looking again. */
  changing?: boolean;
  /** This run puts an archive's data in place, so what is not declared may have changed too. */
  replacesData?: boolean;
  /** Only a run that applies has these. */
  issued?: Issued;
  /** A scope that leaves takes all its keys along, and not only the secret ones. */
  removesKeys?: boolean;
}

export interface Asking {
  /** The host's. */
  name: string;
  /** The project's folder. */
  root: string;
  secrets: Secrets;
}

/**
 * How one section of a declaration is observed and converged. `declared` is undefined when the section is gone, and
 * `applied` when it was never applied. No method touches a host.
 */
export interface Kind<Declared, Applied, Answer = unknown> {
  /** What the manifest records about this section. */
  applied: z.ZodType<Applied>;
  /** With no `applied`, this must already ask all that a host without pending removals needs: one round trip. */
  probes(declared: Declared | undefined, applied: Applied | undefined, site: Site): Probe[];
  /**
   * Asks a vendor's server while the host answers its probes, and changes nothing there. If it throws, an apply is
   * refused and `drift` could not check. Commands that only need the host, such as `logs`, do not ask.
   */
  ask?(declared: Declared, asking: Asking): Promise<Answer>;
  /** Teaches the redactor the secrets that the host holds. Every kind does so before any kind plans. */
  learn?(declared: Declared | undefined, applied: Applied | undefined, planning: Planning): void;
  /**
   * Adds to the plan, and returns what the manifest should record once the plan is carried out. `answer` is undefined
   * if nothing was asked, or the asking failed.
   */
  plan(
    declared: Declared | undefined,
    applied: Applied | undefined,
    planning: Planning,
    answer?: Answer,
  ): Applied | undefined;
  /** Asks what a vendor still holds for `former` that `declared` does not need. The steps run once a change is final. */
  withdraw?(former: Declared, declared: Declared | undefined, asking: Asking): Promise<Withdrawal[]>;
}

/** Every name in either map, sorted. */
export function namesIn(declared: object = {}, applied: object = {}): string[] {
  return [...new Set([...Object.keys(declared), ...Object.keys(applied)])].sort();
}
