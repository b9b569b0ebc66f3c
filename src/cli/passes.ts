// Which stacks a rollout visits, and which of them must wait for others.
import pLimit from "p-limit";
import type { InventoryHost } from "../inventory/load.js";
import type { EngineRun } from "../pulumi/engine/run.js";
import { hostsOf, type Pass } from "../pulumi/pass.js";
import type { PassFacts } from "../pulumi/stack-runner.js";
import type { Selection } from "./selection.js";

/** Each is a process of about 100 MB. */
const mostEngines = 8;

/** A pass for each stack of these hosts, which leaves its other hosts alone. */
export function passesFor(hosts: InventoryHost[]): Pass[] {
  const stacks = [...new Set(hosts.map(({ stack }) => stack))];
  return stacks.map((stack) => ({ stack, only: hostsOf({ stack }, hosts).map(({ name }) => name) }));
}

/** A pass over the whole of each chosen stack. */
export function passesOver({ inventory, hosts }: Selection, hasResources: (stack: string) => boolean): Pass[] {
  const stacks = [...new Set(hosts.map(({ stack }) => stack))];
  // A stack that has lost its last host still has that host to remove. It runs last, after any stack that took it in.
  const emptied = inventory.stacks
    .map(({ name }) => name)
    .filter((name) => !stacks.includes(name) && hasResources(name));
  return [...stacks, ...emptied].map((stack) => ({ stack }));
}

/**
 * The passes of one step run side by side, and the steps one after another. These run alone:
 * - a program of the user's own, which may depend on another stack;
 * - a rollout in waves, which is meant to bound how many hosts change at once;
 * - last, a stack that lets a host go, since another may be taking that machine over.
 */
export function inSteps(
  passes: Pass[],
  operation: EngineRun["operation"],
  hosts: InventoryHost[],
  factsOf: (pass: Pass) => PassFacts,
): Pass[][] {
  const groupOf = (pass: Pass): string => {
    const { program, removes } = factsOf(pass);
    if (program === "own") return "alone";
    if (operation === "preview") return program;
    if (removes) return "last";
    return hostsOf(pass, hosts).some(({ spec }) => spec.rollout.waveSize && !spec.canary) ? "alone" : program;
  };
  const groups = passes.map(groupOf);
  const among = (group: string): Pass[] => passes.filter((_, index) => groups[index] === group);
  // Inline programs share one limit, and the others each take a part of it, so the two kinds do not mix.
  const together = [among("inline"), among("stock")].filter(({ length }) => length > 0);
  return [...together, ...[...among("alone"), ...among("last")].map((pass) => [pass])];
}

/** How many of these passes run at once: enough to keep `parallel` hosts busy. */
function lanesFor(passes: Pass[], hosts: InventoryHost[], parallel: number): number {
  const meanSize = passes.flatMap((pass) => hostsOf(pass, hosts)).length / passes.length;
  return Math.min(passes.length, mostEngines, parallel, 1 + Math.ceil(parallel / meanSize));
}

export interface Schedule {
  /** Steps that apply only the canaries. If one fails, the main steps are not run. */
  first: Pass[][];
  main: Pass[][];
  /** The main passes all run at once, and wait at a gate for each other's canaries. */
  isGated: boolean;
}

/** No stack's other hosts may change before every stack's canaries have. A program keeps that order in its own stack. */
export function scheduleOf(
  passes: Pass[],
  { hosts, canaries }: { hosts: InventoryHost[]; canaries: InventoryHost[] },
  { operation, parallel }: Pick<EngineRun, "operation" | "parallel">,
  factsOf: (pass: Pass) => PassFacts,
): Schedule {
  const main = inSteps(passes, operation, hosts, factsOf);
  if (operation === "preview" || passes.length < 2 || canaries.length === 0) return { first: [], main, isGated: false };
  const isGated =
    main.length === 1 &&
    passes.every((pass) => factsOf(pass).program === "inline") &&
    lanesFor(passes, hosts, parallel) === passes.length;
  return { first: isGated ? [] : inSteps(passesFor(canaries), operation, hosts, factsOf), main, isGated };
}

/** Each of `awaited` says whether its canaries have passed. Every caller learns whether all of them have. */
export function canaryGate(awaited: Pass[]): (pass: Pass, passed: boolean) => Promise<boolean> {
  const waiting = new Set(awaited);
  let open: (passed: boolean) => void;
  const verdict = new Promise<boolean>((resolve) => (open = resolve));
  return (pass, passed) => {
    if (waiting.delete(pass) && (!passed || waiting.size === 0)) open(passed);
    return verdict;
  };
}

/** `share` is a pass's part of `parallel`. */
export async function sideBySide<Result>(
  passes: Pass[],
  hosts: InventoryHost[],
  parallel: number,
  work: (pass: Pass, share: number) => Promise<Result>,
): Promise<Result[]> {
  const lanes = lanesFor(passes, hosts, parallel);
  const limit = pLimit(lanes);
  const running = passes.map((pass) => limit(work, pass, Math.floor(parallel / lanes)));
  // One stack's error must not cut off the hosts that another is changing.
  await Promise.allSettled(running);
  return Promise.all(running);
}
