// What an apply interrupts on a host that has the earlier render, and in which order hosts are changed.
import { kinds } from "../../../components/kinds.js";
import { inWaves } from "../../../components/rollout/render.js";
import type { Target } from "../../converge/declaration.js";
import { namesIn } from "../../converge/kind.js";
import { layoutOf } from "../../converge/layout.js";
import { interruptionsIn, transitionsOf, type Interruptions, type KeyChanges } from "../../converge/transitions.js";
import { canonical } from "../../hash.js";
import type { InventoryHost } from "../../inventory/load.js";
import { isSecretRef } from "../../secrets/reference.js";

/** Hosts that are changed together. The next step begins when they are done. */
export interface Step {
  name: string;
  hosts: string[];
}

export function interruptionsBetween(before: Target, after: Target, changedFiles: string[]): Interruptions {
  const site = { machine: after.machine, layout: layoutOf(after.machine) };
  const others = kinds.flatMap((kind) => kind.pathsChanged?.(before[kind.section], after[kind.section], site) ?? []);
  const [paths, keyChanges] = [[...changedFiles, ...others], { target: after, keys: keysBetween(before, after) }];
  return interruptionsIn(transitionsOf(before.services ?? {}, after.services ?? {}, paths, keyChanges));
}

function keysBetween({ keys: before = {} }: Target, { keys: after = {} }: Target): KeyChanges["keys"] {
  return namesIn(before, after).flatMap((path) =>
    namesIn(before[path], after[path]).flatMap((key) => {
      const [was, is] = [before[path]?.[key], after[path]?.[key]];
      if (was === is || canonical(was) === canonical(is)) return [];
      return { path, key, isSecret: isSecretRef(was) || isSecretRef(is) };
    }),
  );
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
