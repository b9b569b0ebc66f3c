import { Host, type Controller, type Target } from "../../converge/index.js";
import { observeIdentified } from "../../converge/identity.js";
import { describeUnproved } from "../../converge/plan.js";
import { readHistory, type PastRun } from "../../operations/history.js";
import { statusOfError } from "../../operations/host-status.js";
import { sh } from "../../shell.js";
import { hostBlock, plural } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { selectForRescue } from "../selection.js";

interface HostHistory {
  host: string;
  runs: PastRun[];
  unreadable: number;
  away?: true;
  problem?: string;
}

export async function run(options: Options & { limit: number }): Promise<Report> {
  const hosts = await eachHost(selectForRescue(options), options, historyOf);
  const all = hosts
    .flatMap(({ host, runs }) => runs.map((one) => ({ host, ...one })))
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const runs = all.slice(-options.limit);
  const gaps = hosts.flatMap(({ host, unreadable, away, problem }) => {
    if (away) return `${host}: away, so its runs are not listed`;
    if (problem) return hostBlock(host, "could not be read", [problem]);
    return unreadable > 0 ? `${host}: skipped ${plural(unreadable, "unreadable line")}` : [];
  });
  const total = runs.length < all.length ? `the last ${runs.length} of ${all.length} runs` : plural(all.length, "run");
  return {
    exitCode: hosts.some(({ problem }) => problem) ? 1 : 0,
    text: [...runs.map(describe), ...gaps, total].join("\n"),
    json: { runs, hosts: hosts.map(({ runs, ...host }) => ({ ...host, runs: runs.length })) },
  };
}

async function historyOf(target: Target, controller: Controller): Promise<HostHistory> {
  try {
    const host = await Host.connect(target, controller);
    await observeIdentified(host);
    const { earlierReceipts, receipts } = host.layout;
    const script = sh`
      for file in ${earlierReceipts} ${receipts}; do
        ! exists "$file" || { [ -f "$file" ] && tail -c 16000000 "$file"; } || fail "$file cannot be read as a file"
      done`;
    const text = await host.run("reading the receipts", script);
    return { host: target.name, ...readHistory(text) };
  } catch (error) {
    const { status, problem } = statusOfError(target, error, "failed");
    return { host: target.name, runs: [], unreadable: 0, ...(status === "away" ? { away: true } : { problem }) };
  }
}

function describe(run: PastRun & { host: string }): string {
  const { host, at, action = "run", outcome, by, commit, changes = [], restarts = [], stops = [], problem } = run;
  const source = commit && `from ${commit.replace(/^([0-9a-f]{12})[0-9a-f]+/, "$1")}`;
  const verdict = [`${action} ${outcome}`, by && `by ${by}`, source].filter(Boolean).join(", ");
  const changed = changes.map(({ action, item, key, from, to }) =>
    [action, item, key, from && `from ${from}`, to && `to ${to}`].filter(Boolean).join(" "),
  );
  // The file is the host's, so nothing in it may pass for the heading of another run.
  return hostBlock(`${at.slice(0, 19)}Z ${host}`, verdict.replaceAll("\n", "\\n"), [
    run.profile && `profile ${run.profile}`,
    run.reason && `reason: ${run.reason}`,
    run.overrides &&
      `skipped: ${run.overrides.map((one) => (one === "stale" ? "the check for a stale checkout" : one)).join(", ")}`,
    ...changed,
    ...restarts.map((service) => `restart ${service}`),
    ...stops.map((service) => `stop ${service}`),
    ...(run.unproved ?? []).map(describeUnproved),
    problem,
  ]);
}
