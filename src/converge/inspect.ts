import { randomBytes } from "node:crypto";
import { noteSurroundings } from "../../components/adoption/host/surroundings.js";
import { planDatabaseNotes } from "../../components/backups/host/database-notes.js";
import { planDependencies } from "../../components/hermes/host/dependencies.js";
import { planHomeChange } from "../../components/hermes/host/home-change.js";
import { planPrerequisites } from "../../components/hermes/host/system-packages.js";
import { kinds } from "../../components/kinds.js";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import { restartOthersGateways } from "./add-on.js";
import type { Items } from "./declaration.js";
import { planDepartures } from "./gateway/departures.js";
import { describeHolds, holdProbe, readHolds } from "./hold.js";
import type { Host } from "./host.js";
import { observeIdentified } from "./identity.js";
import type { Issued } from "./issued.js";
import type { Planning } from "./kind.js";
import { manifestProbes, readManifests, type Manifest, type Manifests } from "./manifest.js";
import type { Observed, Probe } from "./observe.js";
import { Plan, type Step } from "./plan.js";
import { Secrets } from "./secrets.js";
import { askVendors } from "./vendors.js";

/** Declared, last applied and observed, compared. Preview, drift and apply all start from this. */
export interface Inspection {
  plan: Plan;
  manifests: Manifests;
  /** What the manifest should record once the plan is carried out. */
  record: Pick<Manifest, "salt" | "claims" | "applied">;
  /** A change is in progress, or was cut short and is not yet undone. The host is between two states. */
  changing: boolean;
  /** Who holds the host, since when and why. */
  held?: string;
  /** The refusal, if the host or its data is another's. */
  foreign?: FleetError;
  observed: Observed;
  secrets: Secrets;
  /** What the vendors' servers said, by section. */
  answers: Map<keyof Items, unknown>;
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
}

/** Reads the host in one round trip, or two when its manifest names items that are no longer declared. */
export async function inspect(host: Host, options: InspectOptions = {}): Promise<Inspection> {
  const { leaving = false, probes = [], vendors, issued, replacesData } = options;
  const { target, machine, layout, redactor, controller } = host;
  const { overrides = [] } = controller;
  const declared: Items = leaving ? {} : { ...target, ...(overrides.includes("canaries") && { trial: undefined }) };
  const site = { machine, layout };
  const probesFor = (applied: Manifest["applied"] = {}): Probe[] =>
    kinds.flatMap(([section, kind]) => kind.probes(declared[section], applied[section], site));
  const isChanging = sh`[ -d ${layout.transaction} ]`;

  const first = [
    { script: isChanging },
    holdProbe(layout),
    ...manifestProbes(layout, target.scope),
    ...probesFor(),
    ...probes,
  ];
  const resolving = Secrets.resolve(declared, controller);
  const [secrets, observed, answers] = await Promise.all([
    resolving,
    observeIdentified(host, first),
    resolving.then((secrets) =>
      askVendors(vendors ? declared : {}, { name: target.name, root: controller.root, secrets }),
    ),
  ]);
  for (const value of [...secrets.values(), ...Object.values(controller.pulumiSecrets ?? {})]) redactor.add(value);
  const manifests = readManifests(layout, target.scope, observed);
  const last = manifests.own?.applied ?? {};
  await observed.add(host, probesFor(last));

  const plan = new Plan();
  const salt = manifests.own?.salt ?? randomBytes(16).toString("hex");
  const changing = observed.succeeded(isChanging);
  const addOn = "addOn" in target;
  const circumstances = { leaving, changing, issued, replacesData, removesKeys: addOn, root: controller.root };
  const planning: Planning = { ...site, ...circumstances, observed, plan, secrets, redactor, salt };
  for (const [section, kind] of kinds) kind.learn?.(declared[section], last[section], planning);
  const applied = Object.fromEntries(
    kinds.map(([section, kind]) => [
      section,
      kind.plan(declared[section], last[section], planning, answers.bySection.get(section)),
    ]),
  );
  plan.refusals.push(...answers.failures.map((failure) => host.redacted(failure)));
  if (addOn) restartOthersGateways(plan, manifests.others, readHolds(layout, observed), machine);
  await planDependencies(host, declared.release, manifests, planning);
  await planHomeChange(host, manifests.own, planning);
  if (!leaving) noteSurroundings(target, planning);
  planDepartures(target, manifests.own, planning);
  if (!leaving) await planDatabaseNotes(host, planning);
  await planPrerequisites(host, plan, observed);
  if (manifests.damaged)
    plan.changes.push({ kind: "manifest", item: target.scope, action: "change", cause: "edited", observed: "damaged" });
  for (const change of plan.changes) change.diff &&= redactor.text(change.diff);
  refuseOthersItems(plan, manifests.others);
  const foreign = leaving ? undefined : await controller.vet?.(host, manifests, plan);
  if (foreign) plan.refusals.unshift(foreign);
  const record = { salt, claims: plan.claims.toSorted(), applied };
  if (overrides.includes("drain")) keepRequired(plan.drain);
  if (overrides.includes("backup")) keepRequired(plan.safeguards);
  const holds = describeHolds(readHolds(layout, observed));
  const held = holds && redactor.text(holds);
  return { plan, manifests, record, changing, held, foreign, observed, secrets, answers: answers.bySection };
}

function keepRequired(steps: Step[]): void {
  steps.splice(0, steps.length, ...steps.filter(({ required }) => required));
}

function refuseOthersItems(plan: Plan, others: Manifest[]): void {
  for (const { claims, owner } of others) {
    const shared = claims.find((claim) => plan.claims.includes(claim));
    if (!shared) continue;
    const problem = `${shared} already belongs to ${owner.name} in stack ${owner.stack}.`;
    plan.refusals.push(new FleetError(problem, "declare it in one place only."));
  }
}
