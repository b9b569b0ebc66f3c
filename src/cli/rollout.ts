import { placeOf } from "../../components/declare.js";
import type { HostSpec } from "../../components/spec/feature.js";
import type { Approval } from "../operations/approval/of-run.js";
import { isRemovable } from "../operations/ownership/rules.js";
import type { Override } from "../converge/host.js";
import { resultOf, type FleetEvent, type HostResult } from "../events.js";
import type { InventoryHost } from "../inventory/load.js";
import type { Homes } from "../operations/review/host-edits.js";
import { ensureStacks } from "../pulumi/engine/pulumi.js";
import { runEngine, type EngineRun } from "../pulumi/engine/run.js";
import { addInstallers, inRunningOrder } from "../pulumi/installer/results.js";
import { changeJson, changeLines, listInterruptions } from "../report/changes.js";
import { previewSheet } from "../report/preview.js";
import { reviewText } from "../report/review.js";
import { hostBlock, tally } from "../text.js";
import { showProgress } from "./progress.js";
import type { Options, Report } from "./run.js";
import { stacksOf, type Selection } from "./selection.js";
import { Queue, type Pass } from "./waves.js";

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

/** Runs the engine over every chosen stack. No stack's other hosts change before every stack's canaries have. */
export async function rollOut(
  operation: Operation,
  selection: Selection,
  options: RolloutOptions,
  /** A preview fills it, and an apply keeps to it. */
  approval?: Approval,
): Promise<Report> {
  const { inventory, hosts } = selection;
  const { root } = inventory;
  const overrides = overridesIn(options);
  const sizes = await ensureStacks(root, stacksOf(selection));
  const main = passesOver(selection, sizes, options);
  const canaries = overrides.includes("canaries") ? [] : hosts.filter(({ spec }) => spec.canary);
  // Within one stack, the program keeps this order itself.
  const first = operation === "up" && main.length > 1 ? passesFor(canaries) : [];

  const results = new Map<string, HostResult>();
  const installed: HostResult[] = [];
  const begun = new Set<string>();
  const errors: string[] = [];
  const names = hosts.map(({ name }) => name);
  const queue = new Queue([...first, ...main], hosts, canaries.length > 0);
  // A preview reads every host of a stack at once.
  const waits = (): Map<string, string> => (operation === "up" ? queue.waits() : new Map<string, string>());
  const progress = await showProgress(names, waits, options.json);
  const onEvent = (event: FleetEvent): void => {
    if (event.type === "planned") {
      Object.assign(approval?.effects ?? {}, event.effects);
      if (event.removal) approval?.removals.push(event.removal);
      return;
    }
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
    if (!interrupted) console.error("Stopping once the hosts in progress have finished. Another Ctrl-C abandons them.");
    interrupted = true;
  };
  process.on("SIGINT", onInterrupt);
  try {
    for (const passes of [first, main]) {
      if (errors.length > 0) break;
      for (const pass of passes) {
        if (interrupted) break;
        queue.begin(pass);
        const said = await runEngine({
          root,
          operation,
          file: inventory.stacks.find(({ name }) => name === pass.stack)!.file,
          approval,
          isNew: sizes.get(pass.stack)! < 2,
          parallel: options.parallel,
          overrides,
          isUnattended: Boolean(options.yes),
          onEvent,
          ...pass,
        });
        if (said) errors.push(...(said.length > 0 ? said : [`pulumi failed on stack ${pass.stack}`]));
      }
    }
  } finally {
    process.off("SIGINT", onInterrupt);
    await progress.finish();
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
  return report(operation, [...new Set([...declared, ...results.values()])], errors, selection, options);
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

function passesOver({ inventory, hosts }: Selection, sizes: Map<string, number>, options: Options): Pass[] {
  const populated = passesFor(hosts);
  const names = populated.map(({ stack }) => stack);
  if (options.host) return populated;
  // A stack that has lost its last host still has that host to remove. It runs last, after any stack that took it in.
  const emptied = inventory.stacks
    .map(({ name }) => name)
    .filter((name) => !names.includes(name) && sizes.get(name) && (options.stack?.includes(name) ?? true));
  return [...names, ...emptied].map((stack) => ({ stack }));
}

function passesFor(hosts: InventoryHost[]): Pass[] {
  return [...new Set(hosts.map(({ stack }) => stack))].map((stack) => ({
    stack,
    only: hosts.filter((host) => host.stack === stack).map(({ name }) => name),
  }));
}

function report(
  operation: Operation,
  hosts: HostResult[],
  engineErrors: string[],
  selection: Selection,
  { verbose }: RolloutOptions,
): Report {
  const failing = hosts.filter(({ status }) => status === "failed" || status === "unreachable");
  // The engine repeats each host's failure in its own words. Only errors that no host explains are shown.
  const errors = failing.length > 0 ? engineErrors.filter((error) => !isEcho(error, failing)) : engineErrors;
  const failed = engineErrors.length > 0 || failing.length > 0 || hosts.some(({ status }) => status === "skipped");
  const outcome = { exitCode: failed ? 1 : 0, json: { hosts: hosts.map(resultJson), errors } };
  if (operation === "up") {
    return {
      ...outcome,
      text: [...hosts.map(describe), ...errors, tally(hosts.map(({ status }) => status))].join("\n"),
    };
  }
  const homes = new Map(selection.hosts.map(({ name, spec }) => [name, homesOf(spec)]));
  const sheet = previewSheet(hosts, { errors, homes, verbose });
  return { ...outcome, text: reviewText(sheet), sheet };
}

function homesOf(spec: HostSpec): Homes {
  const { machine, hermesHome } = placeOf(spec);
  return { home: machine.home, hermesHome };
}

function isEcho(error: string, failing: HostResult[]): boolean {
  if (/^Stack \S+ is locked/.test(error)) return false;
  return /(update|preview) failed$|errors? occurred/.test(error) || failing.some(({ host }) => error.includes(host));
}

function describe(result: HostResult): string {
  const { host, status, changes, notes, problem } = result;
  const restart = listInterruptions(result, "restarted", "stopped") || undefined;
  return hostBlock(host, status, [
    ...changes.flatMap(changeLines),
    restart,
    problem,
    ...notes.map((note) => `note: ${note}`),
  ]);
}

function resultJson({ host, status, changes, restarts, stops, notes, unproved, problem }: HostResult): HostResult {
  return { host, status, changes: changes.map(changeJson), restarts, stops, notes, unproved, problem };
}
