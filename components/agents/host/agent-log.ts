// Where an agent's turns are logged. A shared gateway before 0.22 logs those of all its profiles together.
import type { Observed, Probe, Target } from "../../../src/converge/index.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../../src/hermes/releases.js";
import { jobsIn } from "../../profiles/host/job-store.js";
import { foldersServedWith, versionOf, type DeclaredAgent } from "../declared.js";
import { parseLog, readLog, type Log, type LogEvent } from "./log-events.js";
import { turnsOfSharer, type ModelEvidence } from "./model-health.js";
import { settingsOf } from "./settings.js";

/** The folders of the agents whose turns all go into their gateway's log. Empty where each has its own. */
function sharersOf(agent: DeclaredAgent, target: Target): string[] {
  const folders = foldersServedWith(agent);
  return folders.length > 1 && !abilitiesOf(versionOf(target)).logsByProfile ? folders : [];
}

function readOwn(agent: DeclaredAgent, target: Target): string {
  const sharers = sharersOf(agent, target);
  return readLog(agent.folder, sharers[0] === agent.folder ? sharers : []);
}

export const logProbe = (agent: DeclaredAgent, target: Target): Probe => ({ script: readOwn(agent, target) });

/** The log in the agent's own folder. */
export const logOf = (agent: DeclaredAgent, target: Target, observed: Observed): Log =>
  parseLog(observed.output(readOwn(agent, target)));

export function turnsOf(
  agent: DeclaredAgent,
  target: Target,
  observed: Observed,
): Pick<ModelEvidence, "turns" | "completeSince"> {
  const sharers = sharersOf(agent, target);
  // A job with a model of its own says nothing about the agent's.
  const jobs = [agent.folder, ...sharers.slice(0, 1)].flatMap((folder) => jobsIn(folder, observed) ?? []);
  const apart = new Set(jobs.filter((job) => job.model || job.provider).map(({ id }) => id));
  const turnsIn = ({ events }: Log): LogEvent[] =>
    events.filter(({ kind, job }) => !kind.startsWith("mcp-") && !(job && apart.has(job)));

  const own = logOf(agent, target, observed);
  const place = sharers.indexOf(agent.folder);
  if (place < 0) return { turns: turnsIn(own), completeSince: own.completeSince };
  const shared = parseLog(observed.output(readLog(sharers[0]!, sharers)));
  const models = new Map(
    sharers.map((folder) => [profileAt(folder)?.profile ?? defaultProfile, settingsOf(folder, observed).model.name]),
  );
  // A secondary profile's own log has its jobs, which run outside the gateway, and a copy of all that the gateway logs.
  const ownJobs = turnsIn(own).filter(({ job, at }) => job && !shared.events.some((event) => event.at === at));
  const turns = [...turnsOfSharer(turnsIn(shared), agent.profile, models), ...ownJobs];
  return { turns: turns.sort((a, b) => a.at - b.at), completeSince: shared.completeSince };
}
