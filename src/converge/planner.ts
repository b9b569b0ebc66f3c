// Runs the kinds over what was observed. Nothing here touches a host, so decisions can be tested as tables.
import type { Applied, Items } from "./declaration.js";
import type { Kinds, Planning, Site } from "./kind.js";
import type { Probe } from "./observe.js";
import { joinPlans, PlanPart, type Plan } from "./plan.js";

type Sections = Partial<Record<keyof Items, unknown>>;

export function probesOf(kinds: Kinds, declared: Sections, applied: Sections, site: Site): Probe[] {
  return kinds.flatMap((kind) => kind.probes?.(declared[kind.section], applied[kind.section], site) ?? []);
}

/** Returns the plan, and what the manifest should record once it is carried out. */
export async function planKinds(
  kinds: Kinds,
  declared: Sections,
  context: Omit<Planning, "plan" | "earlier">,
  answers = new Map<keyof Items, unknown>(),
): Promise<{ plan: Plan; applied: Applied }> {
  const last: Sections = context.manifests.own?.applied ?? {};
  const applied: Sections = {};
  let earlier = joinPlans();
  for (const kind of kinds) {
    kind.learn?.(declared[kind.section], last[kind.section], { ...context, earlier, plan: new PlanPart() });
  }
  for (const kind of kinds) {
    const [{ section }, plan] = [kind, new PlanPart()];
    const planning = { ...context, plan, earlier };
    const record = await kind.plan?.(declared[section], last[section], planning, answers.get(section));
    if (kind.applied) applied[section] = record;
    for (const change of plan.changes) change.diff &&= context.redactor.text(change.diff);
    earlier = joinPlans(earlier, plan);
  }
  return { plan: joinPlans(earlier, planManifests(earlier, context)), applied: applied as Applied };
}

function planManifests({ claims }: Plan, { manifests, target }: Pick<Planning, "manifests" | "target">): Plan {
  const plan = new PlanPart();
  if (manifests.damaged) {
    plan.changes.push({ kind: "manifest", item: target.scope, action: "change", cause: "edited", observed: "damaged" });
  }
  for (const { claims: theirs, owner } of manifests.others) {
    const shared = theirs.find((claim) => claims.includes(claim));
    if (!shared) continue;
    const problem = `${shared} already belongs to ${owner.name} in stack ${owner.stack}.`;
    plan.refuse(problem, "declare it in one place only.");
  }
  return plan;
}
