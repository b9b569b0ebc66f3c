import { randomBytes } from "node:crypto";
import { asFleetError, FleetError } from "../errors.js";
import { sh } from "../shell.js";
import type { Items } from "./declaration.js";
import { describeHolds, holdProbe, readHolds } from "./hold.js";
import type { Host } from "./host.js";
import { observeIdentified } from "./identity.js";
import type { Issued } from "./issued.js";
import type { VendorContext, Kinds } from "./kind.js";
import { manifestProbes, parseManifests, type Manifest, type Manifests } from "./manifest.js";
import type { Observed, Probe } from "./observe.js";
import { planKinds, probesOf } from "./planner.js";
import { Secrets } from "./secrets.js";
import type { StatusContext } from "./status-check.js";

/** Declared, last applied and observed, compared. Preview, drift and apply all start from this. */
export interface Inspection extends StatusContext {
  manifests: Manifests;
  /** What the manifest should record once the plan is carried out. */
  record: Pick<Manifest, "salt" | "claims" | "applied">;
  /** A change is in progress, or was cut short and is not yet undone. The host is between two states. */
  changing: boolean;
  /** Describes the host's holds: who placed each, when and why. */
  held?: string;
  /** The refusal, if the host or its data belongs to another owner. */
  ownerError?: FleetError;
  observed: Observed;
  secrets: Secrets;
}

export interface InspectOptions {
  /** Plan the removal of the whole scope. */
  leaving?: boolean;
  /** More to ask in the same round trip. */
  probes?: Probe[];
  /** Ask the vendors' servers too. */
  vendors?: boolean;
  issued?: Issued;
  replacesData?: boolean;
  /** Plan with these kinds alone. */
  only?: Kinds;
}

/** Reads the host in one round trip, or two when its manifest names items that are no longer declared. */
export async function inspectWith(all: Kinds, host: Host, options: InspectOptions = {}): Promise<Inspection> {
  const { leaving = false, probes = [], vendors, issued, replacesData, only: kinds = all } = options;
  const { target, machine, layout, redactor, controller } = host;
  const { root, overrides } = controller;
  const declared: Items = leaving ? {} : target;
  const site = { machine, layout };
  const isChanging = sh`[ -d ${layout.transaction} ]`;

  const first = [
    { script: isChanging },
    holdProbe(layout),
    ...manifestProbes(layout, target.scope),
    ...probesOf(kinds, declared, {}, site),
    ...probes,
  ];
  const resolving = Secrets.resolve(declared, controller);
  const [secrets, observed, { answers, failures }] = await Promise.all([
    resolving,
    observeIdentified(host, first),
    resolving.then((secrets) => askVendors(kinds, vendors ? declared : {}, { name: target.name, root, secrets })),
  ]);
  for (const value of [...secrets.values(), ...Object.values(controller.pulumiSecrets ?? {})]) redactor.add(value);
  const manifests = parseManifests(all, layout, target.scope, observed);
  const lookFurther = (more: Probe[]): Promise<Observed> => observed.add(host, more);
  await lookFurther(probesOf(kinds, declared, manifests.own?.applied ?? {}, site));

  const salt = manifests.own?.salt ?? randomBytes(16).toString("hex");
  const [changing, holds] = [observed.succeeded(isChanging), readHolds(layout, observed)];
  const known = { ...site, target, root, overrides, manifests, holds, observed, lookFurther, secrets, redactor, salt };
  const planned = await planKinds(kinds, declared, { ...known, leaving, changing, issued, replacesData }, answers);
  const ownerError = leaving ? undefined : await controller.checkOwner?.(host, manifests, planned.plan.changes);
  const refusals = [
    ...(ownerError ? [ownerError] : []),
    ...planned.plan.refusals,
    ...failures.map((one) => host.redacted(one)),
  ];
  const plan = { ...planned.plan, refusals };
  const record = { salt, claims: plan.claims.toSorted(), applied: planned.applied };
  const description = describeHolds(holds);
  const held = description && redactor.text(description);
  return { plan, manifests, record, changing, held, ownerError, observed, secrets, answers };
}

async function askVendors(
  kinds: Kinds,
  declared: Items,
  asking: VendorContext,
): Promise<Pick<Inspection, "answers"> & { failures: FleetError[] }> {
  const [answers, failures] = [new Map<keyof Items, unknown>(), [] as FleetError[]];
  const asked = kinds.map(async (kind) => {
    const { section } = kind;
    if (!kind.ask || declared[section] === undefined) return;
    try {
      answers.set(section, await kind.ask(declared[section], asking));
    } catch (error) {
      const { problem, next } = asFleetError(error);
      failures.push(new FleetError(`could not check ${section}: ${problem}`, next));
    }
  });
  await Promise.all(asked);
  return { answers, failures };
}
