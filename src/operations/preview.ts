import { kinds } from "../../components/kinds.js";
import { Host, joinPlans, lineDiff, PlanPart, Secrets } from "../converge/index.js";
import type { Change, Controller, Plan, Target } from "../converge/index.js";
import type { Inspection, InspectOptions } from "../converge/inspect.js";
import { interruptionsIn } from "../converge/transitions.js";
import { FleetError, messageOf } from "../errors.js";
import { resultOf, type HostResult } from "../events.js";
import type { Redactor } from "../secrets/redact.js";
import type { Prospect } from "./approval/effects.js";
import { lastApplyProbe, staleRefusal } from "./approval/stale.js";
import { previewAccount } from "./create-account.js";
import { heldText, resultOfError } from "./host-status.js";
import { inspect, redactingErrors } from "./inspect.js";

/** Connects and inspects, read-only. Its errors are redacted. A host in the middle of a change cannot be judged. */
export async function examine(
  target: Target,
  controller: Controller,
  options?: InspectOptions,
): Promise<[Inspection, Host]> {
  const host = await Host.connect(target, controller);
  const inspection = await redactingErrors(host, inspect(host, { vendors: true, ...options }));
  if (!inspection.changing) return [inspection, host];
  const next = "try again in a minute; if it lasts, apply.";
  throw host.redacted(new FleetError("a change is in progress there, or being undone.", next));
}

/** What an apply would do. It never throws: a failure on one host becomes that host's result. */
export async function preview(
  target: Target,
  controller: Controller,
  onProspect?: (prospect: Prospect) => void,
): Promise<HostResult> {
  try {
    const [inspection, host] = await examine(target, controller, { probes: [lastApplyProbe(target)] });
    if (inspection.held) return resultOf(target.name, "held", { problem: heldText(inspection.held) });
    const plan = await withForecasts(host, inspection);
    const [changes, notes] = [withNewTexts(plan, host.redactor), [...plan.notes]];
    const previous = inspection.manifests.own?.owner.name ?? target.name;
    if (previous !== target.name) notes.push(`this machine was last applied as ${previous}`);
    const stale = changes.length > 0 ? await staleRefusal(host, inspection) : undefined;
    const problem = [stale ?? [], plan.refusals].flat().map(messageOf).join("\n") || undefined;
    const status = problem ? "failed" : changes.length > 0 ? "changed" : "unchanged";
    onProspect?.({ ...inspection, target, redactor: host.redactor });
    return resultOf(target.name, status, { changes, ...interruptionsIn(plan.transitions), notes, problem });
  } catch (error) {
    try {
      const result = await previewAccount(target, controller, error);
      onProspect?.({ target, secrets: await Secrets.resolve(target, controller) });
      return result;
    } catch (cause) {
      return resultOfError(target, cause);
    }
  }
}

const largestShown = 64 * 1024;

/** A reviewer needs the text of the operator's own files that are new. `drift` does not, so no kind spends time on it. */
function withNewTexts({ changes, writes }: Plan, redactor: Redactor): Change[] {
  const contents = new Map(writes.map(({ path, content }) => [path, content]));
  return changes.map((change) => {
    const content = change.action === "add" && change.isOperatorsText && contents.get(change.item);
    if (!content || content.length > largestShown) return change;
    return { ...change, diff: lineDiff("", redactor.text(content.toString()), 2000) };
  });
}

async function withForecasts(host: Host, { plan: earlier, observed }: Inspection): Promise<Plan> {
  const plan = new PlanPart();
  for (const kind of kinds) {
    const declared = host.target[kind.section];
    if (declared) await kind.forecast?.(declared, host, { plan, earlier, observed });
  }
  return joinPlans(earlier, plan);
}
