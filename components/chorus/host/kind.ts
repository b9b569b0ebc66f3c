import { observe, ownerOf, PlanPart, poll, whereNow } from "../../../src/converge/index.js";
import type { Change, Kind, Planning, Step } from "../../../src/converge/index.js";
import { awaitServing } from "../../../src/converge/gateway/confirm.js";
import { FleetError } from "../../../src/errors.js";
import { formatOf } from "../../../src/formats/index.js";
import { chorusChannel } from "../../../src/hermes/channels.js";
import { readAtStart } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { connectionOf, connectionProbes, gatewayAt } from "./connection.js";
import { checkIn, nameOf, pingProblem, pingScript, type ChorusAgent, type ChorusAgents } from "./server.js";
import { chorusStatus } from "./status.js";
import { allowlists, keyVariable, membersOf, urlVariable } from "./variables.js";

const isFolder = (path: string): string => sh`[ -d ${path} ]`;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    chorus?: ChorusAgents;
  }
}

/** Checks what Chorus needs besides its plugins and keys, which other kinds manage. It writes and records nothing. */
export const chorus: Kind<ChorusAgents> = {
  section: "chorus",
  status: [chorusStatus],
  probes: (declared) =>
    declared
      ? [
          { script: pingScript(declared) },
          ...Object.values(declared).map(({ workdir }) => ({ script: isFolder(workdir) })),
        ]
      : [],

  plan(declared = {}, _applied, planning) {
    const { plan, earlier, observed } = planning;
    for (const [folder, agent] of Object.entries(declared)) {
      if (!observed.succeeded(isFolder(agent.workdir))) refuseWorkdir(folder, agent, plan);
      if (readAtStart.some((name) => earlier.changedPaths.some((path) => path.startsWith(`${folder}/${name}`)))) {
        plan.steps.checks.push(proveKey(folder, agent, planning));
      }
      // A key that is about to be replaced may already be revoked, so only a key that stays is checked.
      const problem = keepsKey(folder, planning) && pingProblem(declared, folder, observed);
      if (problem) plan.refusals.push(problem);
      plan.steps.verify.push(confirmRegistered(folder, planning));
    }
  },
};

function keepsKey(folder: string, { earlier, observed }: Planning): boolean {
  const isRewritten = ({ item, key = "" }: Change): boolean =>
    item === `${folder}/.env` && [urlVariable, keyVariable].includes(key);
  return whereNow(folder, observed) === folder && !earlier.changes.some(isRewritten);
}

function refuseWorkdir(folder: string, { workdir }: ChorusAgent, plan: PlanPart): void {
  plan.postponed.push({ kind: "chorus", item: workdir, ...ownerOf(folder), action: "add", cause: "pending" });
  const problem = `${workdir} is not a folder, and Chorus would not connect ${nameOf(folder)} without it.`;
  plan.refuse(problem, "put the repository there, or correct chorus.workdir.");
}

function proveKey(folder: string, agent: ChorusAgent, planning: Planning): Step {
  return {
    doing: `checking the Chorus key of ${nameOf(folder)}`,
    async run(host) {
      gatewayAt(folder, planning);
      const owner = await checkIn(host, folder, agent, planning.secrets.valueOf(agent.key.secret));
      const lists = allowlistsOf(folder, agent, planning);
      const members = membersOf(Object.values(lists));
      if (members.length === 0 || members.includes("*") || members.includes(owner)) return;
      throw new FleetError(
        `${nameOf(folder)} would get no work from Chorus: the agent's owner is not in ${Object.keys(lists).join(" or ")}.`,
        `add ${owner} to env.${allowlists[0]}.`,
      );
    },
  };
}

/** The allowlists that will be set after the change, whether the inventory or a person wrote them. */
function allowlistsOf(folder: string, { environment }: ChorusAgent, { earlier, observed }: Planning): object {
  const path = `${folder}/.env`;
  const planned = earlier.writes.find((write) => write.path === path)?.content;
  const file = formatOf(path).parse(
    Buffer.from(planned ?? observed.file(`${whereNow(folder, observed)}/.env`)?.bytes ?? ""),
  );
  return Object.fromEntries(
    allowlists.map((name) => [name, file.get(name) ?? environment[name]] as const).filter(([, list]) => list),
  );
}

function confirmRegistered(folder: string, planning: Planning): Step {
  return {
    doing: `waiting for Chorus to register ${nameOf(folder)}`,
    async run(host) {
      const { machine } = host;
      const gateway = gatewayAt(folder, planning);
      const { ref, role } = gateway;
      if (!planning.earlier.transitions.some(({ name }) => name === ref.name)) return;
      await awaitServing(host, [{ ref, role: { ...role, channels: [chorusChannel.name], profiles: [] } }]);
      let problem = "";
      for await (const _ of poll(role.healthyWithinSeconds)) {
        const observed = await observe(host, connectionProbes(gateway, machine));
        const { state, text, hopeless } = connectionOf(gateway, observed, machine);
        if (state === "registered") return;
        problem = `${nameOf(folder)} is ${text}.`;
        if (hopeless) break;
      }
      throw new FleetError(problem, `see ${folder}/logs/gateway.log, and that nothing holds up Chorus's event stream.`);
    },
  };
}
