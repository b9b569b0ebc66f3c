import { driftOf, type Drift } from "../../converge/drift.js";
import { changeJson } from "../../report/changes.js";
import { driftSheet, driftText } from "../../report/drift.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachHost(select(options), options, driftOf);
  const has = (...statuses: Drift["status"][]): boolean => hosts.some(({ status }) => statuses.includes(status));
  const sheet = driftSheet(hosts);
  return {
    exitCode: has("drifted", "held") ? 2 : has("unreachable", "unchecked") ? 3 : 0,
    text: driftText(sheet),
    json: { hosts: hosts.map((host) => ({ ...host, changes: host.changes.map(changeJson) })) },
    sheet,
  };
}
