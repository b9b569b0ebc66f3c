// Names that Hermes would pass over in silence, or fail on only when a job runs.
import { posix } from "node:path";
import type { Agent, ProfileHost } from "../../components/profiles/layout.js";
import { pathOf } from "../../components/profiles/schema.js";
import { readSkills } from "../../components/spec/project-files.js";
import { catching, FleetError } from "../errors.js";
import { channelKindsOf } from "../hermes/channel-table.js";
import { declaredChannels } from "../hermes/channels.js";
import { namesOf, nearMissesIn } from "../hermes/near-misses.js";
import { didYouMean } from "../wording.js";

type Found = [key: string[], message: string];

export function nearMiss({ settings }: Agent, version: string): Found[] {
  return nearMissesIn(settings, version).map(([path, meant]) => [
    path,
    `is not a key of Hermes ${version}; did you mean "${meant}"?`,
  ]);
}

/** Hermes finds a skill by the name in its header, by its folder, or by that folder's path. */
function skillsOf({ settings }: Agent, root: string): string[] {
  return [settings.skills ?? []].flat().flatMap((source) => {
    const skills = catching(FleetError, () => readSkills(root, pathOf(source)));
    return [...(skills instanceof FleetError ? [] : skills.files)].flatMap(([path, { bytes }]) => {
      if (!posix.basename(path).startsWith("SKILL.md")) return [];
      const name = /^name: *["']?([^"'\r\n]+)/m.exec(bytes.toString("utf8", 0, 2000))?.[1]?.trim();
      return [posix.dirname(path), posix.basename(posix.dirname(path)), ...(name ? [name] : [])];
    });
  });
}

export function missingSkill(agent: Agent, version: string, _host: ProfileHost, root?: string): Found[] {
  const named = Object.entries(agent.settings.jobs ?? {}).flatMap(([job, { skills = [] }]) =>
    skills.map((skill) => [job, skill] as const),
  );
  if (named.length === 0 || !root) return [];
  const known = [...skillsOf(agent, root), ...namesOf(version).skills];
  // A plugin's skill is PLUGIN:SKILL, and a bundled one may be given with its category.
  return named
    .filter(([, skill]) => !skill.includes(":") && !known.includes(skill) && !known.includes(posix.basename(skill)))
    .map(([job, skill]) => [
      ["jobs", job, "skills"],
      `names the skill "${skill}", which is neither declared nor bundled${didYouMean(skill, known)}`,
    ]);
}

const everywhere = ["local", "origin", "all", "bot-chat"];

export function missingChannel({ settings }: Agent, version: string): Found[] {
  const targets = Object.entries(settings.jobs ?? {}).flatMap(([job, { deliver }]) =>
    (deliver?.split(",") ?? []).map((target) => [job, target.split(":")[0]!.trim().toLowerCase()] as const),
  );
  if (targets.length === 0) return [];
  const own = [...everywhere, ...declaredChannels(settings, version).map(({ name }) => name)];
  const kinds = [...everywhere, ...channelKindsOf(version).map(({ name }) => name)];
  return targets.flatMap(([job, channel]): Found[] => {
    const advice = kinds.includes(channel) ? "; declare its keys" : didYouMean(channel, kinds);
    // Any other name may be a plugin's channel.
    const isSuspect = !own.includes(channel) && (advice || Object.keys(settings.plugins ?? {}).length === 0);
    return isSuspect
      ? [[["jobs", job, "deliver"], `delivers to ${channel}, which is no channel of this agent${advice}`]]
      : [];
  });
}
