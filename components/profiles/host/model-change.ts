import type { Planning } from "../../../src/converge/kind.js";
import { isMap, type JsonMap } from "../../../src/json.js";

const axes = [
  { field: "model", keys: ["model", "model.default"] },
  { field: "provider", keys: ["model.provider"] },
];

/** A job made on the host remembers the model and provider of that day, and Hermes skips it once they differ. */
export function noteJobsBrokenByModel(folder: string, jobs: JsonMap[], { plan, earlier, redactor }: Planning): void {
  const folded = (value: unknown): string => (typeof value === "string" ? value.trim().toLowerCase() : "");
  const changes = earlier.changes.filter(({ item }) => item === `${folder}/config.yaml`);
  for (const { field, keys } of axes) {
    const change = changes.findLast(({ key = "", observed }) => keys.includes(key) && !isMap(observed));
    if (!change) continue;
    const broken = jobs.filter((job) => {
      const remembered = folded(job[`${field}_snapshot`]);
      return job.enabled !== false && !folded(job[field]) && remembered && remembered !== folded(change.declared);
    });
    if (broken.length === 0) continue;
    const names = redactor.text(broken.map(({ name, id }) => JSON.stringify(name ?? id)).join(", "));
    plan.notes.push(
      `after this change of ${field}, Hermes refuses to run these jobs in ${folder}: ${names}. Create them again, or declare them`,
    );
  }
}
