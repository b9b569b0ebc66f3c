import { driftOf, type Drift } from "../../converge/drift.js";
import { changeJson, changeLines } from "../../report/changes.js";
import { hostBlock, tally } from "../../report/text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachHost(select(options), options, driftOf);
  const statuses = hosts.map(({ status }) => status);
  return {
    exitCode: statuses.includes("drifted") ? 2 : statuses.every((status) => status === "clean") ? 0 : 3,
    text: [...hosts.map(describe), tally(statuses)].join("\n"),
    json: { hosts: hosts.map((host) => ({ ...host, changes: host.changes.map(changeJson) })) },
  };
}

function describe({ host, status, changes, notes, problem }: Drift): string {
  const verdict = status === "unchecked" ? "could not check" : status;
  return hostBlock(host, verdict, [...changes.flatMap(changeLines), problem, ...notes.map((note) => `note: ${note}`)]);
}
