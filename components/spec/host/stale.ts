import { PlanPart } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";

/** Fails an apply because a project file changed after it was hashed. Commands that only read are not affected. */
export function planStale(what: string, plan: PlanPart): void {
  const error = new FleetError(`${what} changed in the project while this run was under way.`, "apply again.");
  plan.steps.prepare.push({ makes: what, doing: `reading ${what}`, run: () => Promise.reject(error) });
}
