import { driftOf } from "../../converge/drift.js";
import { changeJson } from "../../report/changes.js";
import { driftSheet, driftText } from "../../report/drift.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

export async function run(options: Options): Promise<Report> {
  const hosts = await eachHost(select(options), options, driftOf);
  const statuses = hosts.map(({ status }) => status);
  const sheet = driftSheet(hosts);
  return {
    exitCode: statuses.includes("drifted") ? 2 : statuses.every((status) => status === "clean") ? 0 : 3,
    text: driftText(sheet),
    json: { hosts: hosts.map((host) => ({ ...host, changes: host.changes.map(changeJson) })) },
    sheet,
  };
}
