import { basename } from "node:path";
import type { Items } from "../../src/converge/declaration.js";
import { FleetError } from "../../src/errors.js";
import { mapDefined, unlessEmpty } from "../../src/json.js";
import { findProject } from "../../src/project.js";
import type { Place } from "../spec/feature.js";
import { expand } from "../spec/fields.js";
import { readScript, readSkills, readText, type Pinned } from "../spec/project-files.js";
import type { Content } from "./host/content.js";
import type { Job } from "./host/jobs.js";
import { pluginItems } from "./plugin-schema.js";
import type { AgentSpec } from "./schema.js";

/** The persona, skills, plugins and jobs of the agent that lives in a folder. */
export function agentItems(folder: string, spec: AgentSpec, place: Place): Items {
  const { persona, skills = [], plugins = {}, jobs = {} } = spec;
  const sources = [skills].flat();
  const scripts = Object.entries(jobs).flatMap(([name, { script }]) =>
    script ? [[scriptPath(name, script), pinText(script, place, readScript)] as const] : [],
  );
  const named = unlessEmpty(mapDefined(jobs, (job, name) => jobOf(name, job, place)));
  const content: Content = {
    ...(persona && { persona: pinText(persona, place) }),
    ...(sources.length > 0 && { skills: pinSkills(sources, place.root ?? findProject()) }),
    ...(scripts.length > 0 && { scripts: Object.fromEntries(scripts) }),
  };
  return {
    ...(Object.keys(content).length > 0 && { content: { [folder]: content } }),
    ...pluginItems(folder, plugins),
    ...(named && { jobs: { [folder]: named } }),
  };
}

function pinText(source: string, { root }: Place, read = readText): Pinned {
  return { source, sha256: read(root ?? findProject(), source).sha256 };
}

export function pinSkills(sources: string[], root: string): NonNullable<Content["skills"]> {
  const sourceOf = new Map<string, string>();
  return sources.map((source) => {
    const { files, sha256 } = readSkills(root, source);
    for (const name of files.keys()) {
      const earlier = sourceOf.get(name);
      if (earlier) throw new FleetError(`${earlier} and ${source} both hold ${name}; keep it in one`);
      sourceOf.set(name, source);
    }
    const names = new Set([...files.keys()].map((name) => name.split("/")[0]!));
    return { source, sha256, names: [...names].join("/") };
  });
}

/** Each job has a folder of its own, because Python would take a neighbour such as `email.py` for the module. */
function scriptPath(job: string, source: string): string {
  return `hermes-fleet/${job}/${basename(source).normalize()}`;
}

function jobOf(name: string, job: NonNullable<AgentSpec["jobs"]>[string], place: Place): Job {
  const { promptFile, script, workdir, ...rest } = job;
  return {
    ...rest,
    ...(promptFile && { prompt: pinText(promptFile, place) }),
    ...(script && { script: scriptPath(name, script) }),
    ...(workdir && { workdir: expand(workdir, place.machine.home) }),
  };
}
