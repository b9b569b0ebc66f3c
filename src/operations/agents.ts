// Every agent of the fleet: what `status` knows of it, and what it has used.
import type { AgentStatus } from "../../components/agents/agent-status.js";
import { declaredAgents } from "../../components/agents/declared.js";
import { readUsage, usageProbe } from "../../components/agents/host/usage.js";
import { addUsage, costOf, knownCost, type AgentUsage, type Usage } from "../../components/agents/usage.js";
import type { Target } from "../converge/declaration.js";
import type { Controller } from "../converge/host.js";
import { statusOf, type Status, type StatusExtension, type StatusOptions } from "./status/status.js";

export interface Agent extends AgentStatus, AgentUsage {
  host: string;
  hostStatus: Status["status"];
  release?: string;
}

export interface Totals {
  agents: number;
  /** The agents whose figures are unknown. If there are any, `usage` is a lower bound. */
  uncounted: number;
  usage: Usage | null;
}

export interface AgentList {
  since: string;
  until: string;
  agents: Agent[];
  totals: Totals;
}

/** A host's status and its agents' usage, in one round trip. A host that does not answer keeps its declared agents. */
export async function agentsOf(
  target: Target,
  controller: Controller,
  { since, ...options }: { since: Date } & Omit<StatusOptions<object>, "extension">,
): Promise<{ status: Status; agents: Agent[] }> {
  const extension: StatusExtension<{ usages: Map<string, AgentUsage> }> = {
    probes: () => [usageProbe(target, since)],
    read: (_, observed) => ({ usages: readUsage(target, since, observed) }),
  };
  const { usages, ...status } = await statusOf(target, controller, { ...options, extension });
  const unseen = `the host is ${status.status}`;
  const verdict: Pick<AgentStatus, "health" | "reasons"> =
    status.status === "retired" ? { health: "stopped", reasons: [unseen] } : { health: "unknown", reasons: [] };
  const agents = declaredAgents(target).map(({ profile }): Agent => {
    const unjudged: AgentStatus = { profile, ...verdict, channels: [], jobs: [], mcpServers: [] };
    return {
      host: status.host,
      hostStatus: status.status,
      release: status.release,
      ...(status.agents.find((agent) => agent.profile === profile) ?? unjudged),
      ...(usages?.get(profile) ?? { usage: null, usageProblem: unseen }),
    };
  });
  return { status, agents };
}

export function listAgents(agents: Agent[], since: Date, until = new Date()): AgentList {
  const known = agents.flatMap(({ usage }) => usage ?? []);
  const uncounted = agents.length - known.length;
  const sum = addUsage(known);
  const atLeast = known.length > 0 ? { ...sum, ...costOf(knownCost(sum), false) } : null;
  const totals = { agents: agents.length, uncounted, usage: uncounted > 0 ? atLeast : sum };
  return { since: since.toISOString(), until: until.toISOString(), agents, totals };
}
