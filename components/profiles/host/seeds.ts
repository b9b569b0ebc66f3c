// A seed is a persona or a skill that is written once, and is then the agent's own.
import { posix } from "node:path";
import type { PlanPart } from "../../../src/converge/index.js";
import { isStockPersona } from "../../../src/hermes/own-files.js";
import { isWithin } from "../../spec/fields.js";

/** What the manifest has for a seed, in place of a hash. */
const seeded = "seed";
export const isSeeded = (record?: string): boolean => record === seeded;

/** Each by its path within the profile's folder. */
interface Sides {
  files: Map<string, unknown>;
  present: Map<string, { text?: string }>;
  last: Record<string, string>;
}

/** The persona, or the folder of the skill that a file is part of. */
export function seedHolding(name: string, seeds: string[]): string {
  const skills = seeds.filter((one) => one.endsWith("/SKILL.md")).map((one) => posix.dirname(one));
  return skills.filter((skill) => isWithin(name, skill)).sort()[0] ?? name;
}

/** Takes out of `files` and `last` whatever is the agent's by now. Returns the seeds' files, and what to record. */
export function leaveSeeds(
  folder: string,
  seeds: string[],
  { files, present, last }: Sides,
  plan: PlanPart,
): { files: Set<string>; record: Record<string, string> } {
  const wholes = new Set(seeds.map((name) => seedHolding(name, seeds)));
  for (const whole of wholes) {
    const written = Object.keys(last).filter((name) => isWithin(name, whole));
    const isTheirs = [...present].some(([name, { text = "" }]) => isWithin(name, whole) && !isStockPersona(text));
    if (written.length === 0 && !isTheirs) continue;
    if (written.length === 0) plan.notes.push(`${folder}/${whole} is there already, so its seed is not written`);
    for (const name of seeds.filter((one) => isWithin(one, whole))) files.delete(name);
    for (const name of written) delete last[name];
  }
  for (const name of Object.keys(last).filter((one) => isSeeded(last[one]))) delete last[name];
  return { files: new Set(seeds), record: Object.fromEntries([...wholes].map((whole) => [whole, seeded])) };
}
