// What `preview` and `up` print, from their hosts' results.
import { placeOf } from "../../components/declare.js";
import type { HostSpec } from "../../components/spec/feature.js";
import type { HostResult } from "../events.js";
import type { Homes } from "../operations/review/host-edits.js";
import type { EngineRun } from "../pulumi/engine/run.js";
import { changeJson, changeLines, listInterruptions } from "../report/changes.js";
import { previewSheet } from "../report/preview.js";
import { reviewText } from "../report/review.js";
import { hostBlock, tally } from "../text.js";
import type { Report } from "./run.js";
import type { Selection } from "./selection.js";

export function rolloutReport(
  operation: EngineRun["operation"],
  hosts: HostResult[],
  engineErrors: string[],
  selection: Selection,
  verbose?: boolean,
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
