// Asks a host what its agents have used. `templates/agents/usage.py` reads the databases there.
import * as z from "zod";
import type { Target } from "../../../src/converge/declaration.js";
import type { Observed, Probe } from "../../../src/converge/observe.js";
import { placesOf } from "../../../src/converge/profile-location.js";
import { hostScript } from "../../../src/converge/scripts.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../../src/hermes/releases.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";
import { declaredAgents, type DeclaredAgent } from "../declared.js";
import { addUsage, costOf, type AgentUsage, type Day } from "../usage.js";

const problems = {
  absent: "its folder is not on the host",
  locked: "state.db is locked",
  busy: "state.db kept changing while it was read",
  unfinished: "state.db has an unfinished write, which Hermes undoes when it next opens it",
  slow: "state.db took too long to read",
  damaged: "state.db is damaged",
  newer: "state.db is from a newer Hermes than this hermes-fleet can read",
  unfamiliar: "state.db lacks the tables that Hermes keeps its usage in",
  irregular: "state.db, or its journal, is a link or not a regular file",
  unreadable: "state.db cannot be opened",
};
const noPython = "no Python 3.8 or later could read state.db on the host";

const secondsPerDay = 86_400;
const count = z.number().nonnegative();
const daySchema = z.object({
  day: z.int().min(0).max(1e6),
  counts: z.tuple([count, count, count, count, count]),
  cost: count,
  isPriced: z.boolean(),
});
const shareSchema = z.object({
  last: z.number().min(0).max(1e11).nullable(),
  isApproximate: z.boolean(),
  days: z.array(daySchema),
});
/** By the profile whose database it is. */
const answerSchema = z.record(
  z.string(),
  z
    .object({
      problem: z.enum(Object.keys(problems) as (keyof typeof problems)[]).optional(),
      owners: z.record(z.string(), shareSchema).default({}),
    })
    .catch({ problem: "damaged", owners: {} }),
);

function scriptOf(target: Target, since: Date): string {
  const home = target.release?.hermesHome ?? target.machine.home;
  const folders = Object.fromEntries(declaredAgents(target).map(({ profile, folder }) => [profile, placesOf(folder)]));
  const question = JSON.stringify({ since: since.getTime() / 1000, folders });
  // A subshell, because the prelude has a `find_python` of its own.
  return [
    "(",
    hostScript("backups/find-python", { hermes_home: home }),
    sh`export HERMES_FLEET_FOLDERS=${home}`,
    sh`find_python && exec "$python" -I -S -B -X utf8 -c ${templateSource("agents/usage.py")} ${question}`,
    ") </dev/null",
  ].join("\n");
}

export function usageProbe(target: Target, since: Date): Probe {
  return { script: scriptOf(target, since) };
}

/** By profile. */
export function readUsage(target: Target, since: Date, observed: Pick<Observed, "output">): Map<string, AgentUsage> {
  const databases = parseJson(answerSchema, observed.output(scriptOf(target, since))) ?? {};
  const usageOf = (agent: DeclaredAgent): AgentUsage => {
    const own = databases[agent.profile];
    if (!own || own.problem) return { usage: null, usageProblem: own?.problem ? problems[own.problem] : noPython };
    const shared = databases[defaultProfile]?.problem;
    if (shared && chatsInDefaultDatabase(agent, target)) {
      return { usage: null, usageProblem: `its chats are kept with the default profile's, whose ${problems[shared]}` };
    }
    const shares = Object.values(databases).flatMap(({ owners }) =>
      Object.hasOwn(owners, agent.profile) ? [owners[agent.profile]!] : [],
    );
    const last = Math.max(0, ...shares.map(({ last }) => last ?? 0));
    return {
      usage: addUsage(shares.map(({ days, isApproximate }) => ({ isApproximate, days: days.map(dayOf) }))),
      lastActivityAt: last > 0 ? new Date(last * 1000).toISOString() : undefined,
    };
  };
  return new Map(declaredAgents(target).map((agent) => [agent.profile, usageOf(agent)]));
}

/** Turns through the API server go to the profile's own database on every release. */
function chatsInDefaultDatabase({ profile, gateway }: DeclaredAgent, { release }: Target): boolean {
  if (!release || abilitiesOf(release.version).keepsChatsByProfile) return false;
  return Boolean(
    gateway?.role.profiles?.includes(profile) && gateway.role.channels.some((name) => name !== "api_server"),
  );
}

function dayOf({ day, counts, cost, isPriced }: z.infer<typeof daySchema>): Day {
  const [calls, input, output, cacheRead, cacheWrite] = counts;
  return {
    date: new Date(day * secondsPerDay * 1000).toISOString().slice(0, 10),
    calls,
    tokens: { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite },
    ...costOf(cost, isPriced),
  };
}
