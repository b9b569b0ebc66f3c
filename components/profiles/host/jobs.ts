import * as z from "zod";
import { causeOf, lineDiff, namesIn, planEach } from "../../../src/converge/index.js";
import type { Change, Kind, Planning } from "../../../src/converge/index.js";
import { ownerOf, probesWherever, whereNow } from "../../../src/converge/profile-location.js";
import { canonical } from "../../../src/hash.js";
import { parseJobSchedule } from "../../../src/hermes/job-schedule.js";
import { isMap, mapDefined, unlessEmpty, type JsonMap } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { planStale } from "../../spec/host/stale.js";
import { readPinned, readText, type Pinned } from "../../spec/project-files.js";
import { byProfile } from "./irreversible.js";
import { editToDefine, editToPause, planJobEdits, type PlannedEdit } from "./job-edits.js";
import { definitionOf, idOf, jobsIn, storePath, storeProbe, type Definition } from "./job-store.js";

export interface Job {
  schedule: string;
  /** Without a prompt, the script is the whole job, and no agent runs. */
  prompt?: string | Pinned;
  /** Its path within the profile's `scripts/`, where `content` puts it. */
  script?: string;
  enabled?: boolean;
  deliver?: string;
  skills?: string[];
  model?: string;
  provider?: string;
  workdir?: string;
}

type Hashes = Record<string, string>;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** By folder, then by name. */
    jobs?: Record<string, Record<string, Job>>;
  }
}

/** Scheduled jobs, owned one by one. The manifest records a salted hash of each definition. */
export const jobs: Kind<Record<string, Record<string, Job>>, Record<string, Hashes>> = {
  section: "jobs",
  irreversible: (applied) => byProfile("the scheduled jobs", applied),
  applied: z.record(z.string(), z.record(z.string(), z.string())),

  probes: (declared, applied) => namesIn(declared, applied).flatMap((folder) => probesWherever(folder, storeProbe)),

  plan(declared = {}, applied = {}, planning) {
    // When a host leaves, its jobs stay: they are part of the agent's data, and no gateway is left to run them.
    if (planning.leaving) return undefined;
    return planEach(namesIn(declared, applied), (folder) =>
      unlessEmpty(planFolder(folder, declared[folder] ?? {}, applied[folder] ?? {}, planning)),
    );
  },
};

/** Undefined when its prompt's file is no longer what was pinned. */
export function declaredDefinition(name: string, job: Job, root: string): Definition | undefined {
  const prompt = typeof job.prompt === "object" ? readPinned(readText, root, job.prompt)?.text : (job.prompt ?? "");
  if (prompt === undefined) return undefined;
  return definitionOf({ ...job, name, prompt, no_agent: !prompt, schedule: parseJobSchedule(job.schedule) });
}

function planFolder(folder: string, declared: Record<string, Job>, applied: Hashes, planning: Planning): Hashes {
  const { plan, observed, salt, root } = planning;
  const place = whereNow(folder, observed);
  const label = { kind: "job", item: storePath(place), ...ownerOf(folder) };
  const names = namesIn(declared, applied);
  const stored = jobsIn(place, observed);
  if (!stored) {
    if (names.length > 0) refuseBroken(label, planning);
    return applied;
  }

  const hashOf = (definition?: Definition): string | undefined => definition && saltedHash(salt, canonical(definition));
  const record: Hashes = {};
  const edits: PlannedEdit[] = [];
  for (const name of names) {
    const job = declared[name];
    const wanted = job && declaredDefinition(name, job, root);
    if (job && !wanted) {
      planStale(`the prompt of job ${name}`, plan);
      if (applied[name]) record[name] = applied[name];
      continue;
    }
    const copies = stored.filter(({ id }) => id === idOf(name));
    const found = copies[0] && definitionOf(copies[0]);
    if (wanted) {
      record[name] = hashOf(wanted)!;
      plan.claims.push(`job ${name} in ${folder}`);
      const paused = copies.length === 0 ? pauseOriginal(name, wanted, stored, declared, planning) : [];
      edits.push(...paused);
      if (paused.length === 0) noteNamesakes(name, stored, label.item, planning);
    }
    if (hashOf(wanted) === hashOf(found) && copies.length < 2) continue;
    const cause = copies.length > 1 ? "edited" : causeOf(applied[name], hashOf(found));
    plan.changes.push(...differences(name, wanted, found, planning).map((one) => ({ ...label, cause, ...one })));
    edits.push({ id: idOf(name), edit: wanted ? editToDefine(wanted, copies[0]) : null, found: copies[0] });
  }
  planJobEdits(folder, edits, planning);
  return record;
}

type Difference = Pick<Change, "key" | "action" | "declared" | "observed" | "diff">;

function differences(
  name: string,
  wanted: Definition | undefined,
  found: Definition | undefined,
  { redactor }: Planning,
): Difference[] {
  if (!wanted) return [{ key: name, action: "remove" }];
  if (!found) return [{ key: name, action: "add", declared: redactor.value(name, asDeclared(wanted)) }];
  const fields = (Object.keys({ ...wanted, ...found }) as (keyof Definition)[]).filter(
    (field) => canonical(wanted[field]) !== canonical(found[field]),
  );
  if (fields.length === 0) return [{ key: name, action: "change", observed: "duplicated" }];
  return fields.map((field) => {
    const [declared, observed] = [wanted, found].map((side) => redactor.value(field, side[field] ?? null));
    const isText = field === "prompt" && typeof declared === "string" && typeof observed === "string";
    const shown = isText ? { diff: lineDiff(`${observed}\n`, `${declared}\n`) } : { declared, observed };
    return { key: `${name}.${field}`, action: "change", ...shown };
  });
}

/** A definition in the inventory's terms, with no key that has its usual value. */
export function asDeclared({
  schedule,
  prompt,
  script,
  enabled,
  deliver,
  skills,
  model,
  provider,
  workdir,
}: Definition): JsonMap {
  const { expr, minutes } = isMap(schedule) ? schedule : {};
  const set = { prompt, script, deliver: deliver !== "local" && deliver, skills, model, provider, workdir };
  return {
    schedule: expr ?? (typeof minutes === "number" ? `every ${minutes}m` : null),
    ...mapDefined(set, (value) => (value && canonical(value) !== "[]" ? value : undefined)),
    ...(enabled !== true && { enabled: false }),
  };
}

/** A job that was made on the host and has since been declared would otherwise run twice. */
function pauseOriginal(
  name: string,
  wanted: Definition,
  stored: JsonMap[],
  declared: object,
  { plan }: Planning,
): PlannedEdit[] {
  const ours = Object.keys(declared).map(idOf);
  const isSame = (job: JsonMap): boolean => canonical(definitionOf({ ...job, name })) === canonical(wanted);
  const original = stored.find((job) => typeof job.id === "string" && !ours.includes(job.id) && isSame(job));
  if (!original || !wanted.enabled) return [];
  plan.notes.push(`job ${name} takes the place of the same job that was made on the host, which an apply pauses`);
  const edit = editToPause(`paused by hermes-fleet, because the declared job ${name} does the same`);
  return [{ id: original.id as string, edit, found: original }];
}

function noteNamesakes(name: string, stored: JsonMap[], path: string, { plan }: Planning): void {
  if (!stored.some((job) => job.name === name && job.id !== idOf(name) && job.enabled !== false)) return;
  plan.notes.push(`${path} has another job called ${name}, made on the host; both run until it is removed there`);
}

function refuseBroken(label: Pick<Change, "kind" | "item" | "profile">, { plan }: Planning): void {
  plan.changes.push({ ...label, action: "change", cause: "edited", observed: "broken" });
  plan.brokenFiles.push(label.item);
  plan.refuse(`${label.item} cannot be read as Hermes's list of jobs.`, "repair it on the host, and apply again.");
}
