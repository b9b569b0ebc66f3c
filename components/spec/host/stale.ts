import { PlanPart } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";

/** For a local file that changed after it was hashed. Reading a host goes on without it; an apply stops. */
export function planStale(what: string, plan: PlanPart): void {
  const error = new FleetError(`${what} changed in the project while this run was under way.`, "apply again.");
  plan.steps.prepare.push({ makes: what, doing: `reading ${what}`, run: () => Promise.reject(error) });
}
