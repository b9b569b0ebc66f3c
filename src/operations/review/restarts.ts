// What an apply restarts on a host that holds the earlier render: a service whose `restartOn` changes, or whose
// `watches` name a path that changes. The services' plan reads the same fields, against the host itself.
import { describeOptions, satisfies } from "../../../components/hermes/host/installed.js";
import { inWaves } from "../../../components/rollout/render.js";
import type { Release, Target } from "../../converge/declaration.js";
import { namesIn } from "../../converge/kind.js";
import { layoutOf } from "../../converge/layout.js";
import { managerOf } from "../../converge/managers/index.js";
import { readAtStart, servedFolder } from "../../hermes/profile-folders.js";
import type { InventoryHost } from "../../inventory/load.js";

/** Hosts that are changed together. The next step begins when they are done. */
export interface Step {
  name: string;
  hosts: string[];
}

export function restartsOf(before: Target, after: Target, changedFiles: string[]): string[] {
  const changed = [...changedFiles];
  if (needsNewRelease(before.release, after.release)) changed.push(layoutOf(after.machine).current);
  const isChanged = watcher(before, after, changed);
  const { reloadRestarts } = managerOf(after.machine);
  return Object.entries(after.services ?? {}).flatMap(([name, is]) => {
    const was = before.services?.[name];
    if (was?.state !== "running" || is.state !== "running") return [];
    const redefined = was.restartOn !== is.restartOn || (reloadRestarts && was.definition !== is.definition);
    return redefined || is.watches?.some(isChanged) ? [name] : [];
  });
}

function needsNewRelease(before: Release | undefined, after: Release | undefined): boolean {
  if (!before || !after) return before !== after;
  const sound = { folder: "", runnable: true, hasOwnTools: false };
  return !satisfies({ ...before, ...sound, options: describeOptions(before) }, after);
}

function watcher(before: Target, after: Target, changed: string[]): (watched: string) => boolean {
  const touches = (watched: string): boolean => changed.some((path) => `${path}/`.startsWith(`${watched}/`));
  const hermesHome = (after.profiles ?? before.profiles)?.hermesHome;
  if (!hermesHome) return touches;

  // The gateway that watches `profiles` minds only those that it serves, and only what it reads when it starts.
  const concernsMultiplexer = namesIn(before.profiles?.states, after.profiles?.states).some((name) => {
    const states = [before, after].map(({ profiles }) => profiles?.states[name] ?? "parked");
    const isMoved = states[0] !== states[1] && states.includes("parked");
    const folder = servedFolder(hermesHome, name);
    return states.includes("multiplexed") && (isMoved || readAtStart.some((file) => touches(`${folder}/${file}`)));
  });
  return (watched) => (watched === `${hermesHome}/profiles` ? concernsMultiplexer : touches(watched));
}

/** The order of `up`: every stack's canaries, then each stack's other hosts in waves. */
export function stepsOf(hosts: InventoryHost[]): Step[] {
  const stacks = [...new Set(hosts.map(({ stack }) => stack))];
  const namesOf = (members: { name: string }[]): string[] => members.map(({ name }) => name);
  const waves = stacks.flatMap((stack) => {
    const members = hosts.filter((host) => host.stack === stack && !host.spec.canary);
    const all = inWaves(members.map(({ name, spec }) => ({ name, waveSize: spec.rollout.waveSize })));
    return all.map((wave, index) => ({
      name: all.length > 1 ? `${stack}, wave ${index + 1} of ${all.length}` : stack,
      hosts: namesOf(wave),
    }));
  });
  return [{ name: "canaries", hosts: namesOf(hosts.filter(({ spec }) => spec.canary)) }, ...waves];
}
