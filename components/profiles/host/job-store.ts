// Hermes's `cron/jobs.json`, which holds run times beside each definition and is rewritten after every run.
import * as z from "zod";
import type { Observed, Probe } from "../../../src/converge/index.js";
import { sha256 } from "../../../src/hash.js";
import { isMap, parseJson, type Json, type JsonMap } from "../../../src/json.js";

const storedJobs = z.array(z.record(z.string(), z.custom<Json>()));
const storeSchema = z.union([storedJobs, z.object({ jobs: storedJobs.default([]) }).transform(({ jobs }) => jobs)]);

/** The fields that define a job, each with the value that its absence means. */
const ownedFields = {
  name: null,
  schedule: null,
  prompt: "",
  enabled: true,
  deliver: "local",
  skills: [],
  model: null,
  provider: null,
  workdir: null,
} satisfies JsonMap;

export type Definition = Record<keyof typeof ownedFields, Json> & {
  script?: Json;
  no_agent?: Json;
  /** How many runs it ends after. A declared job has no such limit. */
  repeat?: Json;
};

export const storePath = (folder: string): string => `${folder}/cron/jobs.json`;

export function storeProbe(folder: string): Probe {
  return { file: storePath(folder) };
}

/** Undefined when the file cannot be read as a list of jobs. */
export function jobsIn(folder: string, observed: Observed): JsonMap[] | undefined {
  const file = observed.fileOrProblem(storePath(folder));
  return file instanceof Error ? undefined : parseJobs(file?.bytes.toString() ?? "[]");
}

export function parseJobs(text: string): JsonMap[] | undefined {
  return parseJson(storeSchema, text.replace(/^\ufeff/, ""));
}

/** Names are not unique in Hermes, so we know our jobs by an id that follows from the name. */
export function idOf(name: string): string {
  return sha256(`hermes-fleet job ${name}`).slice(0, 12);
}

/** The fields that define a job, without its run times or the display text of its schedule. */
export function definitionOf(job: Record<string, Json | undefined>): Definition {
  const fields = Object.entries(ownedFields).map(([field, absent]) => [field, job[field] ?? absent]);
  // Left out when unset, so that the hashes in existing manifests still match.
  const optional = { script: job.script, no_agent: job.no_agent, repeat: isMap(job.repeat) ? job.repeat.times : null };
  const set = Object.entries(optional).filter(([, value]) => value);
  const definition = Object.fromEntries([...fields, ...set]) as Definition;
  // Some releases go by `enabled` alone and others by these marks too, so such a job is neither enabled nor paused.
  if (definition.enabled && (job.paused_at || job.state === "paused")) definition.enabled = "marked as paused";
  if (definition.enabled && job.state === "completed") definition.enabled = "marked as completed";
  if (!isMap(definition.schedule)) return definition;
  const { display: _, ...schedule } = definition.schedule;
  return { ...definition, schedule };
}
