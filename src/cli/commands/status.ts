import { agentsOf, listAgents, type AgentList } from "../../operations/agents.js";
import { statusOf, type Status } from "../../operations/status/status.js";
import { monitorStatus } from "../../report/monitoring.js";
import { notesText } from "../../report/sheet.js";
import { isWell, statusSheet, statusText } from "../../report/status.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { selectForRescue, type Selection } from "../selection.js";
import { parseSince, usualPeriod } from "../since.js";
import { undeclaredHosts, undeclaredNotes } from "../undeclared.js";

type StatusFlags = Options & { probe?: boolean };

export async function run(options: StatusFlags): Promise<Report> {
  const selection = selectForRescue(options);
  const [{ hosts, agents }, undeclared] = await Promise.all([
    readHosts(selection, options),
    undeclaredHosts(selection, options),
  ]);
  const notes = undeclaredNotes(undeclared);
  return {
    exitCode: hosts.every(isWell) ? 0 : 1,
    text: [statusText(hosts), ...notesText(notes)].join("\n"),
    json: { hosts, undeclared },
    sheet: { ...statusSheet(hosts), agents, notes },
    monitored: monitorStatus(hosts, undeclared),
  };
}

/** Only the HTML report shows usage, so only it pays for a Python on each host. */
async function readHosts(selection: Selection, options: StatusFlags): Promise<{ hosts: Status[]; agents?: AgentList }> {
  const { probe } = options;
  if (options.format !== "html") {
    return {
      hosts: await eachHost(selection, options, (target, controller) => statusOf(target, controller, { probe })),
    };
  }
  const since = parseSince(usualPeriod);
  const found = await eachHost(selection, options, (target, controller) =>
    agentsOf(target, controller, { since, probe }),
  );
  const agents = found.flatMap(({ agents }) => agents);
  return { hosts: found.map(({ status }) => status), agents: listAgents(agents, since) };
}
