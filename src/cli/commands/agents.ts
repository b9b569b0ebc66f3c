import { FleetError } from "../../errors.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { agentsOf, listAgents } from "../../operations/agents.js";
import { agentsSheet, agentsText } from "../../report/agents.js";
import { isExamined } from "../../report/status.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { selectForRescue, type Selection } from "../selection.js";
import { parseSince } from "../since.js";

export async function run(options: Options & { since: string; profile?: string }): Promise<Report> {
  const { profile } = options;
  const since = parseSince(options.since);
  const selection = withProfile(selectForRescue(options), profile);
  const found = await eachHost(selection, options, (target, controller) => agentsOf(target, controller, { since }));
  const agents = found.flatMap(({ agents }) => agents).filter((agent) => !profile || agent.profile === profile);
  const list = listAgents(agents, since);
  const hosts = found.map(({ status: { host, status, problem } }) => ({ host, status, problem }));
  const unread = hosts.filter(({ status }) => !isExamined(status));
  const sheet = agentsSheet(list, unread);
  return {
    exitCode: unread.some(({ status }) => status !== "away") ? 3 : 0,
    text: agentsText(list, sheet.notes),
    json: { ...list, hosts },
    sheet,
  };
}

function withProfile(selection: Selection, profile = defaultProfile): Selection {
  if (profile === defaultProfile) return selection;
  const hosts = selection.hosts.filter(({ spec }) => Object.hasOwn(spec.profiles, profile));
  if (hosts.length > 0) return { ...selection, hosts };
  const problem = `None of these hosts has a profile named ${profile}.`;
  throw new FleetError(problem, "give `default`, or a name from `profiles` in the inventory.");
}
