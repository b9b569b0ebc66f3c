import type { Override } from "../converge/host.js";
import { resultOf, type FleetEvent, type HostResult } from "../events.js";
import type { Approval } from "../operations/approval/of-run.js";
import { isRemovable } from "../operations/ownership/rules.js";
import type { EngineRun } from "../pulumi/engine/run.js";
import { addInstallers, inRunningOrder } from "../pulumi/installer/results.js";
import { hostsOf, type Pass } from "../pulumi/pass.js";
import { StackRunner, type Connections } from "../pulumi/stack-runner.js";
import { skipOptimizerFor } from "./optimizer.js";
import { canaryGate, passesFor, passesOver, scheduleOf, sideBySide } from "./passes.js";
import { showProgress } from "./progress.js";
import { rolloutReport } from "./rollout-report.js";
import type { Options, Report } from "./run.js";
import type { Selection } from "./selection.js";
import { Queue } from "./waves.js";

type Operation = EngineRun["operation"];

export interface RolloutOptions extends Options, Partial<Record<"drain" | "canaries" | "backup", boolean>> {
  yes?: boolean;
  allowStale?: boolean;
  verbose?: boolean;
}

export function overridesIn(options: RolloutOptions): Override[] {
  const skipped = (["drain", "canaries", "backup"] as const).filter((safeguard) => options[safeguard] === false);
  return options.allowStale ? [...skipped, "stale"] : skipped;
}

export interface Session {
  /** A preview fills it, and an apply keeps to it. */
  approval?: Approval;
  /** Lets an apply use the connections of its preview. The caller closes them. */
  connections?: Connections;
}

/** Previews or applies every chosen stack. No stack's other hosts change before every stack's canaries have. */
export async function rollOut(
  operation: Operation,
  selection: Selection,
  options: RolloutOptions,
  { approval, connections }: Session = {},
): Promise<Report> {
  const { inventory, hosts } = selection;
  skipOptimizerFor(hosts);
  const { parallel } = options;
  const overrides = overridesIn(options);
  const settings = { operation, parallel, overrides, approval, isUnattended: Boolean(options.yes) };
  const isWanted = (stack: string): boolean =>
    hosts.some((host) => host.stack === stack) || (!options.host && (options.stack?.includes(stack) ?? true));
  const runner = await StackRunner.open(inventory, isWanted, settings, connections);
  const passes = options.host ? passesFor(hosts) : passesOver(selection, (stack) => runner.hasResources(stack));
  const canaries = overrides.includes("canaries") ? [] : hosts.filter(({ spec }) => spec.canary);
  const { first, main, isGated } = scheduleOf(passes, { hosts, canaries }, settings, (pass) => runner.factsOf(pass));
  const gate = isGated ? canaryGate(passes.filter((pass) => hostsOf(pass, canaries).length > 0)) : undefined;

  const results = new Map<string, HostResult>();
  const installed: HostResult[] = [];
  const begun = new Set<string>();
  const errors: string[] = [];
  const names = hosts.map(({ name }) => name);
  const queue = new Queue([...first, ...main].flat(), hosts, canaries.length > 0);
  // A preview reads every host of a stack at once.
  const waits = (): Map<string, string> => (operation === "up" ? queue.waits() : new Map<string, string>());
  const progress = await showProgress(names, waits, options.json);
  const onEvent = (event: FleetEvent): void => {
    if (event.type === "planned") {
      Object.assign(approval?.effects ?? {}, event.effects);
      if (event.removal) approval?.removals.push(event.removal);
      return;
    }
    // A preview has a whole result for every host.
    if (event.type === "same" && operation === "preview") return;
    queue.onEvent(event);
    if (event.type === "progress") {
      begun.add(event.host);
      progress.step(event.host, event.doing);
    } else if (event.type === "installer") {
      installed.push(event);
      progress.end(event.host);
    } else {
      record(results, event);
      progress.end(event.host, event.type === "same" ? "unchanged" : event.status);
    }
  };
  let interrupted = false;
  // The engine gets the same signal, and finishes the hosts that it has begun.
  const onInterrupt = (): void => {
    if (interrupted) return void runner.close();
    console.error("Stopping once the hosts in progress have finished. Another Ctrl-C abandons them.");
    interrupted = true;
    runner.stop();
  };
  const runPass = async (pass: Pass, share: number): Promise<string[]> => {
    const afterCanaries = gate && ((): Promise<boolean> => gate(pass, true));
    try {
      if (interrupted) return [];
      queue.begin(pass, isGated ? canaries : undefined);
      return await runner.run(pass, { share, isLast: passes.includes(pass), onEvent, afterCanaries });
    } finally {
      // This counts only for a pass that ended before it came to the gate.
      void gate?.(pass, false);
      queue.end(pass);
    }
  };
  process.on("SIGINT", onInterrupt);
  try {
    for (const steps of [first, main]) {
      if (errors.length > 0) break;
      for (const step of steps) errors.push(...(await sideBySide(step, hosts, parallel, runPass)).flat());
    }
  } finally {
    process.off("SIGINT", onInterrupt);
    await progress.finish();
    if (!connections) void runner.close();
  }

  addInstallers(results, operation === "preview" ? inRunningOrder(installed, hosts) : installed);
  const blockers = hosts.filter((host) => {
    const status = results.get(host.name)?.status;
    return status === "failed" || (canaries.includes(host) && (status === "unreachable" || status === "held"));
  });
  const causes = [...blockers.map(({ name }) => name), ...(interrupted ? ["Ctrl-C"] : [])];
  const notes = causes.length > 0 ? [`left as it was, because of ${causes.join(", ")}`] : [];
  const problem = "the run ended in the middle of its change. Unless that was confirmed, the host undoes it by itself.";
  for (const name of begun) if (!results.has(name)) results.set(name, resultOf(name, "failed", { problem }));
  for (const { host, status, notes } of operation === "preview" ? results.values() : []) {
    if (status !== "removed" || isRemovable(host, inventory)) continue;
    notes.push("it is not listed under removed, so `up --yes` would not remove it");
  }
  const declared = hosts.map(({ name }) => results.get(name) ?? resultOf(name, "skipped", { notes }));
  return rolloutReport(operation, [...new Set([...declared, ...results.values()])], errors, selection, options.verbose);
}

/** A canary reports in two passes, and a moved host in two stacks. A later no-op must not hide the first result. */
function record(results: Map<string, HostResult>, event: Exclude<FleetEvent, { type: "progress" | "planned" }>): void {
  const result =
    event.type === "same"
      ? resultOf(event.host, "unchanged", { notes: event.notes ?? [] })
      : resultOf(event.host, event.status, event);
  const earlier = results.get(event.host);
  const isQuiet = ["unchanged", "released"].includes(result.status);
  if (!earlier || !isQuiet || (earlier.status === "released" && result.status === "unchanged"))
    results.set(event.host, result);
}
