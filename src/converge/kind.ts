import type * as z from "zod";
import { mapDefined, unlessEmpty } from "../json.js";
import type { Redactor } from "../secrets/redact.js";
import type { Items, Machine, Target } from "./declaration.js";
import type { Hold } from "./hold.js";
import { Host, type Override } from "./host.js";
import type { Issued } from "./issued.js";
import type { Layout } from "./layout.js";
import type { Manifests } from "./manifest.js";
import type { Observed, Probe } from "./observe.js";
import { PlanPart, type Plan, type Step } from "./plan.js";
import type { Secrets } from "./secrets.js";
import type { StatusCheck } from "./status-check.js";

export interface Site {
  machine: Machine;
  layout: Layout;
}

export interface Planning extends Site {
  observed: Observed;
  /** Runs more probes, in another round trip. Use it only for what a host that is about to change needs. */
  lookFurther: (probes: Probe[]) => Promise<Observed>;
  /** This kind's own part of the plan, which starts empty. */
  plan: PlanPart;
  /** What the kinds before this one have found. */
  earlier: Pick<
    Plan,
    "changes" | "changedPaths" | "claims" | "sharedFiles" | "migratedFiles" | "writes" | "moves" | "transitions"
  >;
  /** The whole declaration, for a kind whose section is not enough. */
  target: Target;
  manifests: Manifests;
  holds: Hold[];
  /** Safeguards that the operator has switched off. */
  overrides?: Override[];
  secrets: Secrets;
  /** Text from the host passes through this before it enters the plan. */
  redactor: Redactor;
  /** The salt for the hashes that the manifest keeps in place of values. */
  salt: string;
  /** The project's folder on the controller. */
  root: string;
  /** The whole scope is being removed, not just some of its items. */
  leaving: boolean;
  /** A transaction is open on the host. Usually it is this run's own, and the run is planning again. */
  changing?: boolean;
  /** This run puts an archive's data in place, so what is not declared may have changed too. */
  replacesData?: boolean;
  /** The secrets that this run has had issued. A run that only reads has none. */
  issued?: Issued;
}

export interface VendorContext {
  /** The host's name. */
  name: string;
  /** The project's folder. */
  root: string;
  secrets: Secrets;
}

/** A step that revokes something on a vendor's server. It needs no host. */
export interface Withdrawal extends Step {
  run(): Promise<void>;
  done: string;
}

/** Something that an apply can change and `rollback` cannot put back. */
export interface Irreversible {
  /** A description. Rollback records on hosts use it as a key, so it must never change. */
  what: string;
  profile?: string;
  value: unknown;
}

/**
 * How one section of a declaration is observed and converged. `declared` is undefined when the section is gone, and
 * `applied` when it was never applied. No method changes a host.
 */
export interface Kind<Declared = unknown, Applied = undefined, Answer = unknown> {
  /** Several kinds may act on one section. */
  section: keyof Items;
  /** What the manifest records about the section, if this kind records anything. */
  applied?: z.ZodType<Applied>;
  /** Without `applied`, these must cover all but pending removals, so that most hosts need one round trip. */
  probes?(declared: Declared | undefined, applied: Applied | undefined, site: Site): Probe[];
  /**
   * Asks a vendor's server while the host answers its probes, and changes nothing there. If it throws, an apply is
   * refused and `drift` could not check. Commands that only need the host, such as `logs`, do not ask.
   */
  ask?(declared: Declared, asking: VendorContext): Promise<Answer>;
  /** Teaches the redactor the secrets that are on the host. Every kind does so before any kind plans. */
  learn?(declared: Declared | undefined, applied: Applied | undefined, planning: Planning): void;
  /**
   * Fills its part of the plan, and returns what the manifest should record once the plan is carried out. `answer` is undefined
   * if nothing was asked, or the asking failed.
   */
  plan?(
    declared: Declared | undefined,
    applied: Applied | undefined,
    planning: Planning,
    answer?: Answer,
  ): Applied | void | Promise<Applied | void>;
  /** Asks what a vendor still has for `previous` that `declared` does not need. The steps run once a change is final. */
  withdraw?(previous: Declared, declared: Declared | undefined, asking: VendorContext): Promise<Withdrawal[]>;
  /** Only `preview` calls this. It reports what an apply would find out only while staging. */
  forecast?(declared: Declared, host: Host, planning: Pick<Planning, "plan" | "earlier" | "observed">): Promise<void>;
  /** The paths, besides declared files, that differ between two declarations. `diff` needs them, having no host. */
  pathsChanged?(before: Declared | undefined, after: Declared | undefined, site: Site): string[];
  irreversible?(applied: Applied): Irreversible[];
  status?: StatusCheck[];
}

/** In planning order. */
export type Kinds = readonly Kind<unknown, unknown>[];

/** Every name in either map, sorted. */
export function namesIn(declared: object = {}, applied: object = {}): string[] {
  return [...new Set([...Object.keys(declared), ...Object.keys(applied)])].sort();
}

/** Plans each of these items, and returns their records by name. Undefined if none has one, as `Kind.plan` expects. */
export function planEach<T>(names: string[], planOne: (name: string) => T | undefined): Record<string, T> | undefined {
  return unlessEmpty(mapDefined(Object.fromEntries(names.map((name) => [name, name])), planOne));
}
