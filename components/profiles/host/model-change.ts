import { whereNow, type Planning } from "../../../src/converge/index.js";
import { isMap } from "../../../src/json.js";
import { planJobEdits } from "./job-edits.js";
import { jobsIn } from "./job-store.js";

export type JobsContext = Pick<Planning, "plan" | "earlier" | "observed" | "layout" | "redactor">;

const snapshots = { model_snapshot: ["model", "model.default"], provider_snapshot: ["model.provider"] };

/**
 * A job made on the host remembers the model and provider of that day, and Hermes skips it once they differ. The record
 * is cleared rather than rewritten, since only Hermes knows what an alias or a variable resolves to.
 */
export function planModelChange(folder: string, context: JobsContext): void {
  const { plan, earlier, observed, redactor } = context;
  const place = whereNow(folder, observed);
  const changes = earlier.changes.filter((one) => one.item === `${place}/config.yaml` && !isMap(one.observed));
  const unset = Object.entries(snapshots).flatMap(([field, keys]) =>
    changes.some(({ key = "" }) => keys.includes(key)) ? field : [],
  );
  const jobs = (jobsIn(place, observed) ?? []).filter(
    (job) => typeof job.id === "string" && unset.some((field) => job[field]),
  );
  if (jobs.length === 0) return;
  const edits = jobs.map((found) => ({ id: found.id as string, edit: { set: {}, unset }, found }));
  planJobEdits(folder, edits, context);
  const names = redactor.text(jobs.map(({ name, id }) => JSON.stringify(name ?? id)).join(", "));
  plan.notes.push(`these jobs in ${place} follow the change of model: ${names}`);
}
