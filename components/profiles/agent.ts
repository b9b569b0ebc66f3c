import type { Items } from "../../src/converge/declaration.js";
import { FleetError } from "../../src/errors.js";
import { mapDefined, unlessEmpty, type JsonMap } from "../../src/json.js";
import { findProject } from "../../src/project.js";
import type { Place } from "../spec/feature.js";
import { expand } from "../spec/fields.js";
import { filledName, pin, readScript, readSkills, readText, type Pinned } from "../spec/project-files.js";
import type { Content } from "./host/content.js";
import type { Job } from "./host/jobs.js";
import { pluginItems } from "./plugin-schema.js";
import { pathOf, type AgentSpec, type Source } from "./schema.js";

/** The persona, skills, plugins and jobs of the agent that lives in a folder. */
export function agentItems(folder: string, spec: AgentSpec, place: Place, vars: JsonMap): Items {
  const { persona, skills = [], plugins = {}, jobs = {} } = spec;
  const root = (): string => place.root ?? findProject();
  const pinText = (source: string, read = readText): Pinned => pin(source, read(root(), source, vars));
  const sources = [skills].flat();
  const scripts = Object.entries(jobs).flatMap(([name, { script }]) =>
    script ? [[scriptPath(name, script), pinText(script, readScript)] as const] : [],
  );
  const named = unlessEmpty(mapDefined(jobs, (job, name) => jobOf(name, job, place, pinText)));
  const content: Content = {
    ...(persona && { persona: { ...pinText(pathOf(persona)), ...seedMark(persona) } }),
    ...(sources.length > 0 && { skills: pinSkills(sources, root(), vars) }),
    ...(scripts.length > 0 && { scripts: Object.fromEntries(scripts) }),
  };
  return {
    ...(Object.keys(content).length > 0 && { content: { [folder]: content } }),
    ...pluginItems(folder, plugins),
    ...(named && { jobs: { [folder]: named } }),
  };
}

const seedMark = (source: Source): { isSeed?: true } => (typeof source === "string" ? {} : { isSeed: true });

export function pinSkills(sources: Source[], root: string, vars: JsonMap): NonNullable<Content["skills"]> {
  const sourceOf = new Map<string, string>();
  return sources.map((one) => {
    const source = pathOf(one);
    const { files, ...found } = readSkills(root, source, vars);
    for (const name of files.keys()) {
      const earlier = sourceOf.get(name);
      if (earlier) throw new FleetError(`${earlier} and ${source} both hold ${name}; keep it in one`);
      sourceOf.set(name, source);
    }
    const names = new Set([...files.keys()].map((name) => name.split("/")[0]!));
    return { ...pin(source, found), ...seedMark(one), names: [...names].join("/") };
  });
}

/** Each job has a folder of its own, because Python would take a neighbour such as `email.py` for the module. */
function scriptPath(job: string, source: string): string {
  return `hermes-fleet/${job}/${filledName(source).normalize()}`;
}

function jobOf(
  name: string,
  job: NonNullable<AgentSpec["jobs"]>[string],
  place: Place,
  pinText: (source: string) => Pinned,
): Job {
  const { promptFile, script, workdir, ...rest } = job;
  return {
    ...rest,
    ...(promptFile && { prompt: pinText(promptFile) }),
    ...(script && { script: scriptPath(name, script) }),
    ...(workdir && { workdir: expand(workdir, place.machine.home) }),
  };
}
