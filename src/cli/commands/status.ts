import { statusOf } from "../../operations/status/status.js";
import { notesText } from "../../report/sheet.js";
import { isWell, statusSheet, statusText } from "../../report/status.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { selectForRescue } from "../selection.js";
import { undeclaredHosts, undeclaredNotes } from "../undeclared.js";

export async function run(options: Options & { probe?: boolean }): Promise<Report> {
  const selection = selectForRescue(options);
  const [hosts, undeclared] = await Promise.all([
    eachHost(selection, options, (target, controller) => statusOf(target, controller, { probe: options.probe })),
    undeclaredHosts(selection, options),
  ]);
  const notes = undeclaredNotes(undeclared);
  return {
    exitCode: hosts.every(isWell) ? 0 : 1,
    text: [statusText(hosts), ...notesText(notes)].join("\n"),
    json: { hosts, undeclared },
    sheet: { ...statusSheet(hosts), notes },
  };
}
