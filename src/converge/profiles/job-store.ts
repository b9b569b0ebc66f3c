// Hermes's `cron/jobs.json`, which holds run times beside each definition and is rewritten after every run.
import * as z from "zod";
import { sha256 } from "../../hash.js";
import { isMap, type Json, type JsonMap } from "../../json.js";
import { sh } from "../../shell.js";
import { templateSource } from "../../templates.js";
import type { Layout } from "../layout.js";
import type { Observed, Probe } from "../observe.js";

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

export type Definition = Record<keyof typeof ownedFields, Json>;

export const storePath = (folder: string): string => `${folder}/cron/jobs.json`;

const readStore = (folder: string): string =>
  sh`if exists ${storePath(folder)}; then cat ${storePath(folder)}; else echo '[]'; fi`;

export function storeProbe(folder: string): Probe {
  return { script: readStore(folder) };
}

/** Undefined when the file cannot be read as a list of jobs. */
export function jobsIn(folder: string, observed: Observed): JsonMap[] | undefined {
  try {
    return storeSchema.parse(JSON.parse(observed.output(readStore(folder)).replace(/^\ufeff/, "")));
  } catch {
    return undefined;
  }
}

/** Names are not unique in Hermes, so we know our jobs by an id that follows from the name. */
export function idOf(name: string): string {
  return sha256(`hermes-fleet job ${name}`).slice(0, 12);
}

/** What a job means, whatever its run times and however its schedule is displayed. */
export function definitionOf(job: Record<string, Json | undefined>): Definition {
  const fields = Object.entries(ownedFields).map(([field, absent]) => [field, job[field] ?? absent]);
  const definition = Object.fromEntries(fields) as Definition;
  if (!isMap(definition.schedule)) return definition;
  const { display: _, ...schedule } = definition.schedule;
  return { ...definition, schedule };
}

/**
 * Shell that sets jobs by id, or removes those that are `null`, under Hermes's own lock. It edits the first of the
 * folders that exists. A Mac has no `flock` command, so this takes the release's Python.
 */
export function editJobs(layout: Layout, folders: string[], edits: Record<string, Definition | null>): string {
  const request = JSON.stringify({ folders, edits });
  return sh`
    for python in ${layout.current}/image-python ${layout.current}/venv/bin/python ${layout.current}/src/venv/bin/python ${layout.tools}/tools/python-*/bin/python3 python3; do
      [ ! -x "$python" ] || break
    done
    printf %s ${request} | HERMES_FLEET_FOLDERS=${folders.join("\n")} "$python" -I -c ${templateSource("host/edit-jobs.py")}`;
}
