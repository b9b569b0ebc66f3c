import type { Items } from "../../../src/converge/index.js";
import { parkedFolder, servedFolder } from "../../../src/hermes/profile-folders.js";
import { findProject } from "../../../src/project.js";
import { filesOf } from "./content.js";
import { idOf, storePath } from "./job-store.js";
import { declaredDefinition } from "./jobs.js";

type Files = Map<string, string | Buffer>;

/** Adds personas, skills, scripts, jobs and plugin pins to a render, and shows parked profiles where they are kept. */
export function withProfiles(rendered: Files, items: Items, root?: string): Files {
  const { content = {}, jobs = {}, plugins = {}, profiles } = items;
  const all = new Map(rendered);
  const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;
  for (const [folder, declared] of Object.entries(content)) {
    for (const [name, file] of filesOf(declared, root ?? findProject()) ?? []) all.set(`${folder}/${name}`, file.bytes);
  }
  for (const [folder, named] of Object.entries(jobs)) {
    const ours = Object.entries(named).map(([name, job]) => ({
      id: idOf(name),
      ...declaredDefinition(name, job, root ?? findProject()),
    }));
    if (ours.length > 0) all.set(storePath(folder), json({ jobs: ours }));
  }
  for (const [folder, named] of Object.entries(plugins)) {
    for (const [name, plugin] of Object.entries(named)) all.set(`${folder}/plugins/${name}.json`, json(plugin));
  }
  return new Map([...all].map(([path, bytes]) => [placed(path, profiles), bytes]));
}

function placed(path: string, { hermesHome, states }: Items["profiles"] = { hermesHome: "", states: {} }): string {
  const inside = (name: string): boolean => path.startsWith(`${servedFolder(hermesHome, name)}/`);
  const name = Object.keys(states).find((one) => states[one] === "parked" && inside(one));
  return name ? parkedFolder(hermesHome, name) + path.slice(servedFolder(hermesHome, name).length) : path;
}
