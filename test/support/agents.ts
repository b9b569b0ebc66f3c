// Agents and hosts as `status` and `agents` find them, for tests of the reports.
import { addUsage, costOf } from "../../components/agents/usage.js";
import { listAgents } from "../../src/operations/agents.js";

export const now = new Date("2026-12-18T15:20:00Z");
const dayMs = 86_400_000;

/** `tokens` has a count for each day up to today. With no `price` for a million, the cost is unknown. */
export function usageOf(tokens: number[], price?: number) {
  const days = tokens.map((total, index) => ({
    date: new Date(now.getTime() - (tokens.length - 1 - index) * dayMs).toISOString().slice(0, 10),
    calls: Math.ceil(total / 9000),
    tokens: {
      input: total - Math.floor(total / 10),
      output: Math.floor(total / 10),
      cacheRead: 0,
      cacheWrite: 0,
      total,
    },
    ...costOf((total * (price ?? 0)) / 1e6, price !== undefined),
  }));
  return addUsage([{ isApproximate: false, days: days.filter(({ calls }) => calls > 0) }]);
}

export function agentOf(name: string, fields: object = {}) {
  const [host, profile] = name.split("/");
  const seen = { health: "serving", reasons: [], channels: [], jobs: [], mcpServers: [], usage: usageOf([]) };
  return { host, hostStatus: "serving", release: "0.22.2", profile, ...seen, ...fields };
}

export const listOf = (agents: object[], days = 7) => listAgents(agents, new Date(now.getTime() - days * dayMs), now);

export function hostOf(host: string, fields: object = {}) {
  const gateways = [{ service: "gateway", state: "serving" }];
  return { host, status: "serving", release: "0.22.2", gateways, agents: [], findings: [], ...fields };
}
