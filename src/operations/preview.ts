import { foreseeFit } from "../../components/local-model/host/kind.js";
import type { Target } from "../converge/declaration.js";
import { Host, type Controller } from "../converge/host.js";
import { inspect, type Inspection, type InspectOptions } from "../converge/inspect.js";
import { FleetError, messageOf, UnreachableError } from "../errors.js";
import { resultOf, type HostResult } from "../events.js";
import { previewAccount } from "./create-account.js";
import { awayText, heldText, isAway } from "./host-status.js";

/** Connects and inspects, read-only. Its errors are redacted. A host in the middle of a change cannot be judged. */
export async function examine(
  target: Target,
  controller: Controller,
  options?: InspectOptions,
): Promise<[Inspection, Host]> {
  const host = await Host.connect(target, controller);
  try {
    const inspection = await inspect(host, { vendors: true, ...options });
    if (!inspection.changing) return [inspection, host];
    throw new FleetError(
      "a change is in progress there, or being undone.",
      "try again in a minute; if it lasts, apply.",
    );
  } catch (error) {
    throw host.redacted(error);
  }
}

/** What an apply would do. It never throws: one host's trouble is a result like any other. */
export async function preview(target: Target, controller: Controller): Promise<HostResult> {
  try {
    const [{ plan, manifests, held, observed }, host] = await examine(target, controller);
    if (held) return resultOf(target.name, "held", { problem: heldText(held) });
    await foreseeFit(host, plan, observed);
    const { changes, restarts, notes, refusals } = plan;
    const previous = manifests.own?.owner.name ?? target.name;
    if (previous !== target.name) notes.push(`this machine was last applied as ${previous}`);
    const problem = refusals.map(messageOf).join("\n") || undefined;
    const status = problem ? "failed" : changes.length > 0 ? "changed" : "unchanged";
    return resultOf(target.name, status, { changes, restarts, notes, problem });
  } catch (error) {
    if (isAway(target, error)) return resultOf(target.name, "away", { problem: awayText() });
    return previewAccount(target, controller, error).catch((cause) => failureOf(target.name, cause));
  }
}

export function failureOf(host: string, error: unknown): HostResult {
  return resultOf(host, error instanceof UnreachableError ? "unreachable" : "failed", { problem: messageOf(error) });
}
