import { posix } from "node:path";
import { PlanPart } from "../../../src/converge/index.js";
import { skillMarker } from "../../../src/hermes/own-files.js";

const content =
  "hermes-fleet manages this skill. While this file is here, Hermes does not sync a bundled one over it.\n";

const markersFor = (names: string[]): string[] =>
  names.filter((name) => /^skills\/.+\/SKILL\.md$/.test(name)).map((name) => `${posix.dirname(name)}/${skillMarker}`);

/**
 * Keeps Hermes from replacing a declared skill. A missing marker is not drift, and is written with the next change:
 * Hermes has a reason to sync only after the release or the skill has changed. Paths are within the profile's folder.
 */
export function planSkillMarkers(
  place: string,
  declared: string[],
  found: string[],
  applied: string[],
  plan: PlanPart,
): void {
  const [wanted, present] = [new Set(markersFor(declared)), new Set(found)];
  for (const name of new Set([...wanted, ...markersFor(applied)])) {
    if (wanted.has(name) === present.has(name)) continue;
    plan.writes.push({ path: `${place}/${name}`, content: wanted.has(name) ? content : undefined });
  }
}
