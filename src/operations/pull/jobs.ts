import { definitionOf, idOf, jobsIn } from "../../../components/profiles/host/job-store.js";
import { asDeclared } from "../../../components/profiles/host/jobs.js";
import { itemName } from "../../../components/profiles/schema.js";
import { isTemplateFile } from "../../../components/spec/project-files.js";
import { parseJobSchedule } from "../../hermes/job-schedule.js";
import type { Json, JsonMap } from "../../json.js";
import { CannotPull, ownFolderOf, plainValue, type Candidate, type Pulled, type Subject } from "./candidate.js";
import { isWritable } from "./project-paths.js";

const longestInline = 500;

export function jobCandidates(subject: Subject): Candidate[] {
  const { agent, spec, inspection, undeclared } = subject;
  const changes = inspection.plan.changes.filter(
    ({ kind, item, cause }) => kind === "job" && cause === "edited" && item.startsWith(`${agent.place}/cron/`),
  );
  const edited = Object.keys(spec?.jobs ?? {}).flatMap((name): Candidate[] => {
    const keys = changes.flatMap(({ key = "" }) =>
      `${key}.`.startsWith(`${name}.`) ? key.slice(name.length + 1) : [],
    );
    if (keys.length === 0) return [];
    const job = jobsIn(agent.place, inspection.observed)?.find(({ id }) => id === idOf(name));
    return [
      {
        item: `jobs.${name}`,
        isDrift: true,
        read: () => (job ? fieldsOf(subject, name, job, keys) : { keys: [[["jobs", name], null]] }),
      },
    ];
  });
  const made = undeclared.flatMap(({ name: given, job }): Candidate[] => {
    if (!job) return [];
    const isFit = itemName.safeParse(given).success && !spec?.jobs?.[given];
    const name = isFit ? given : `job-${idOf(JSON.stringify(job.id)).slice(0, 6)}`;
    return [{ item: `jobs.${name}`, isDrift: false, isUndeclared: true, read: () => fieldsOf(subject, name, job) }];
  });
  return [...edited, ...made];
}

/** Without `only`, all that the job has. */
function fieldsOf(subject: Subject, name: string, job: JsonMap, only?: string[]): Pulled {
  const definition = definitionOf(job);
  const all = plainValue(subject, name, asDeclared(definition)) as JsonMap;
  const fields = only ?? Object.keys(all);
  const unfit = [...fields, ...(definition.repeat ? ["repeat"] : [])].find((field) =>
    ["", "name", "script", "no_agent", "repeat"].includes(field),
  );
  if (unfit !== undefined)
    throw new CannotPull(`its ${unfit || "second copy"} cannot be taken from the host; declare that by hand`);
  if (typeof all.schedule !== "string" || !parseJobSchedule(all.schedule)) {
    throw new CannotPull("its schedule does not recur in a way that can be declared");
  }
  const keyOf = (field: string, value: Json = null): [string[], Json] => [["jobs", name, field], value];
  const keys = fields.filter((field) => field !== "prompt").map((field) => keyOf(field, all[field]));
  if (!fields.includes("prompt")) return { keys };

  const prompt = typeof all.prompt === "string" ? all.prompt : "";
  const { prompt: inline, promptFile } = subject.spec?.jobs?.[name] ?? {};
  if (!prompt.trim()) throw new CannotPull("its prompt is empty");
  if (promptFile && !isTemplateFile(promptFile) && isWritable(subject, promptFile)) {
    return { keys, files: [{ file: promptFile, content: prompt }] };
  }
  const drop = (field: string, value?: string): [string[], Json][] => (value === undefined ? [] : [keyOf(field)]);
  if (prompt.length <= longestInline && prompt === prompt.trim()) {
    return { keys: [...keys, keyOf("prompt", prompt), ...drop("promptFile", promptFile)] };
  }
  const file = `${ownFolderOf(subject)}/jobs/${name}.md`;
  return { keys: [...keys, keyOf("promptFile", file), ...drop("prompt", inline)], files: [{ file, content: prompt }] };
}
