import type { Items } from "../../src/converge/declaration.js";
import type { Content } from "../../src/converge/profiles/content.js";
import type { Job } from "../../src/converge/profiles/jobs.js";
import { readSkills, readText, type Pinned } from "../../src/converge/profiles/local-files.js";
import { FleetError } from "../../src/errors.js";
import { findProject } from "../../src/project.js";
import type { Place } from "../capability.js";
import { expand } from "../fields.js";
import { pluginItems } from "./plugin-schema.js";
import type { AgentSpec } from "./schema.js";

/** The persona, skills, plugins and jobs of the agent that lives in a folder. */
export function agentItems(folder: string, spec: AgentSpec, place: Place): Items {
  const { persona, skills = [], plugins = {}, jobs = {} } = spec;
  const sources = [skills].flat();
  const content: Content = {
    ...(persona && { persona: pinText(persona, place) }),
    ...(sources.length > 0 && { skills: pinSkills(sources, place.root ?? findProject()) }),
  };
  return {
    ...(Object.keys(content).length > 0 && { content: { [folder]: content } }),
    ...pluginItems(folder, plugins),
    jobs: { [folder]: Object.fromEntries(Object.entries(jobs).map(([name, job]) => [name, jobOf(job, place)])) },
  };
}

function pinText(source: string, { root }: Place): Pinned {
  return { source, sha256: readText(root ?? findProject(), source).sha256 };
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

function jobOf({ prompt, promptFile, workdir, ...rest }: NonNullable<AgentSpec["jobs"]>[string], place: Place): Job {
  return {
    ...rest,
    prompt: prompt ?? pinText(promptFile!, place),
    ...(workdir && { workdir: expand(workdir, place.machine.home) }),
  };
}
