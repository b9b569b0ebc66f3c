import pLimit from "p-limit";
import type { AgentStatus } from "../../../components/agents/agent-status.js";
import { declaredAgents } from "../../../components/agents/declared.js";
import { probe, type Turn } from "../../../components/agents/host/turn.js";
import type { Host } from "../../converge/host.js";
import type { GatewayStatus } from "./gateways.js";

/** Each takes an SSH session, of which sshd allows ten, and may start a Hermes. */
const turnsAtOnce = 3;

/** One real turn with each agent that is in service, by profile. A fallback's answer counts, as it does for its users. */
export async function probeAgents(
  host: Host,
  found: { gateways: GatewayStatus[]; agents: AgentStatus[] },
): Promise<Map<string, Turn>> {
  const inService = declaredAgents(host.target).filter(
    ({ profile, gateway }) =>
      found.gateways.some(
        ({ service, state }) => service === gateway?.ref.name && ["serving", "disconnected"].includes(state),
      ) && found.agents.some((one) => one.profile === profile && !["stopped", "parked"].includes(one.health)),
  );
  const turns = await pLimit(turnsAtOnce).map(
    inService,
    async (agent) => [agent.profile, await probe(host, agent, { needsOwnModel: false })] as const,
  );
  return new Map(turns);
}
