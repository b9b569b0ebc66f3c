import { driftOf, type Drift } from "../../operations/drift.js";
import { changeJson } from "../../report/changes.js";
import { driftSheet, driftText } from "../../report/drift.js";
import { monitorDrift } from "../../report/monitoring.js";
import { notesText } from "../../report/sheet.js";
import { eachHost } from "../each-host.js";
import { skipOptimizerFor } from "../optimizer.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";
import { undeclaredHosts, undeclaredNotes } from "../undeclared.js";

export async function run(options: Options): Promise<Report> {
  const selection = select(options);
  skipOptimizerFor(selection.hosts);
  const [hosts, undeclared] = await Promise.all([
    eachHost(selection, options, driftOf),
    undeclaredHosts(selection, options),
  ]);
  const has = (...statuses: Drift["status"][]): boolean => hosts.some(({ status }) => statuses.includes(status));
  const sheet = { ...driftSheet(hosts), notes: undeclaredNotes(undeclared) };
  return {
    exitCode: has("drifted", "held") || undeclared.length > 0 ? 2 : has("unreachable", "unchecked") ? 3 : 0,
    text: [driftText(sheet), ...notesText(sheet.notes)].join("\n"),
    json: { hosts: hosts.map((host) => ({ ...host, changes: host.changes.map(changeJson) })), undeclared },
    sheet,
    monitored: monitorDrift(hosts, undeclared),
  };
}
