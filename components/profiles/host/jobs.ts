import * as z from "zod";
import { causeOf, lineDiff, namesIn, planEach } from "../../../src/converge/index.js";
import type { Change, Kind, Planning } from "../../../src/converge/index.js";
import { ownerOf, probesWherever, whereNow } from "../../../src/converge/profile-location.js";
import { canonical } from "../../../src/hash.js";
import { parseJobSchedule } from "../../../src/hermes/job-schedule.js";
import { unlessEmpty, type JsonMap } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import { planStale } from "../../spec/host/stale.js";
import { readPinned, readText, type Pinned } from "../../spec/project-files.js";
import { byProfile } from "./irreversible.js";
import { editToDefine, planJobEdits, type PlannedEdit } from "./job-edits.js";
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
      noteNamesakes(name, stored, label.item, planning);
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
  if (!wanted || !found) return [{ key: name, action: wanted ? "add" : "remove" }];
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

function noteNamesakes(name: string, stored: JsonMap[], path: string, { plan }: Planning): void {
  if (!stored.some((job) => job.name === name && job.id !== idOf(name))) return;
  plan.notes.push(`${path} has another job called ${name}, made on the host; both run until it is removed there`);
}

function refuseBroken(label: Pick<Change, "kind" | "item" | "profile">, { plan }: Planning): void {
  plan.changes.push({ ...label, action: "change", cause: "edited", observed: "broken" });
  plan.brokenFiles.push(label.item);
  plan.refuse(`${label.item} cannot be read as Hermes's list of jobs.`, "repair it on the host, and apply again.");
}
