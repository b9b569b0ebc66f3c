// A gateway serves whether or not its agents can answer, so a change that bears on that counts only once they have.
import pLimit from "p-limit";
import type { Host, Kind, Step, Unproved } from "../../../src/converge/index.js";
import { isIssuedRef } from "../../../src/converge/issued.js";
import { FleetError } from "../../../src/errors.js";
import { joinKey } from "../../../src/formats/key-path.js";
import { declaredAgents, type DeclaredAgent } from "../../agents/declared.js";
import { probe, usualTurnSeconds, type NoAnswer } from "../../agents/host/turn.js";
import { effectOn, type Effect } from "./affected.js";
import { mcpServerProblem } from "./mcp-proof.js";

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** Absent where the operator has opted out. */
    proof?: { proveKeys: true };
  }
}

/** What one agent must show. */
export interface Demand {
  agent: DeclaredAgent;
  effect?: Effect;
  /** A canary's test prompt. Where the change needs a turn too, one serves for both. */
  prompt?: string;
  /** An archive is being restored, which must not depend on a provider. */
  isRescue?: boolean;
}

type Check = (host: Host) => Promise<Unproved | undefined>;

/** Each takes an SSH session, of which sshd allows ten, and may start a Hermes. */
const checksAtOnce = 3;
const optOut = "To apply it unproved, set rollout.proveKeys to false.";

const needsTurn = ({ effect }: Demand): boolean => Boolean(effect?.causes.length);

/** It owns and records nothing on the host, so an agent that an earlier version applied costs no turn either. */
export const proof: Kind<NonNullable<Host["target"]["proof"]>> = {
  section: "proof",
  plan(declared, _applied, planning) {
    const { plan, earlier, target, leaving, overrides, replacesData } = planning;
    if (leaving || earlier.changes.length === 0) return undefined;
    const prompt = overrides?.includes("canaries") ? undefined : target.trial?.prompt?.text;
    const demands = declaredAgents(target).flatMap((agent): Demand[] => {
      if (agent.isParked || !agent.gateway) return [];
      const effect = declared && effectOn(agent, planning);
      const hasOwnGateway = agent.gateway.role.home === agent.folder;
      return [{ agent, effect, prompt: hasOwnGateway ? prompt : undefined, isRescue: replacesData }];
    });

    for (const { agent, effect } of demands) {
      const { causes = [], servers = [] } = effect ?? {};
      const subject = `profile ${agent.profile}`;
      if (causes.length > 0) plan.notes.push(`an apply tests ${subject} with one real turn (${causes.join(", ")})`);
      for (const { name } of servers) plan.notes.push(`an apply connects to the MCP server ${name} of ${subject}`);
    }
    // Servers first, because they cost no tokens.
    const servers = demands.flatMap((demand) => (demand.effect?.servers ?? []).map((one) => checkServer(demand, one)));
    if (servers.length > 0) plan.steps.verify.push(together("testing the MCP servers", servers));
    const asked = demands.filter((demand) => needsTurn(demand) || demand.prompt);
    const doing = `waiting for an answer from ${asked.map(({ agent }) => agent.profile).join(", ")}`;
    if (asked.length > 0) plan.steps.verify.push(together(doing, asked.map(checkTurn)));
    return undefined;
  },
};

/** After a failure no further check starts, and those in flight end before the rollback begins. */
function together(doing: string, checks: Check[]): Step {
  return {
    doing,
    async run(host) {
      const failures: unknown[] = [];
      const found = await pLimit(checksAtOnce).map(checks, async (check) =>
        failures.length > 0 ? undefined : check(host).catch((error: unknown) => void failures.push(error)),
      );
      if (failures.length > 0) throw failures[0];
      return found.filter((one) => one !== undefined);
    },
  };
}

function checkTurn(demand: Demand): Check {
  const { agent, prompt } = demand;
  const { profile } = agent;
  return async (host) => {
    const slowest = usesLocalModel(agent) ? (host.target.modelProof?.readyWithinSeconds ?? 0) : 0;
    const withinSeconds = Math.max(usualTurnSeconds, slowest);
    const turn = await probe(host, agent, { text: prompt, needsOwnModel: needsTurn(demand), withinSeconds });
    if (turn.outcome === "answered") return undefined;
    if (!undoes(turn.outcome, demand)) return { profile, state: stateOf(turn), reason: turn.reason };
    if (prompt) throw new FleetError(`profile ${profile} did not answer the test prompt: ${turn.reason}`);
    throw new FleetError(`profile ${profile} did not answer: ${turn.reason}`, `${advice[turn.outcome]} ${optOut}`);
  };
}

const stateOf = ({ outcome }: NoAnswer): Unproved["state"] =>
  outcome === "no-model" || outcome === "awaiting-login" ? outcome : "unproved";

const advice: Record<NoAnswer["outcome"], string> = {
  rejected: "correct its model, address or key. A named profile inherits no key: see inheritEnv.",
  unavailable: "correct its address, or apply again when the provider is back.",
  "no-model": "declare a model, or park it.",
  "awaiting-login": "log in first, and apply again.",
};

/** A local model's address and key are ours, and its server has its own proof. It may be too slow for a whole turn. */
function usesLocalModel({ config }: DeclaredAgent): boolean {
  const key = config["model.api_key"];
  return isIssuedRef(key) && key.issued.file !== undefined;
}

/** Whether a turn that ended like this has the change rolled back. */
export function undoes(outcome: NoAnswer["outcome"], { agent, effect, prompt, isRescue }: Demand): boolean {
  if (outcome === "no-model" || outcome === "awaiting-login") return !isRescue && Boolean(effect?.leavesProvider);
  if (prompt) return true;
  if (isRescue) return false;
  return outcome === "rejected" || (Boolean(effect?.changesModel) && !usesLocalModel(agent));
}

function checkServer({ agent, isRescue }: Demand, { name, isChanged }: Effect["servers"][number]): Check {
  const { profile, config } = agent;
  const setting = (field: string): unknown => config[joinKey(["mcp_servers", name, field])];
  return async (host) => {
    // Connecting would start a login in a browser.
    if (setting("auth") === "oauth") {
      return { profile, state: "unproved", reason: `its MCP server ${name} uses a login, and was not tested` };
    }
    const problem = await mcpServerProblem(host, agent, name);
    if (problem === undefined) return undefined;
    const isRemote = setting("url") !== undefined;
    // For a missing command, 0.19 says only "Connection closed".
    const attempt = isRemote ? "connect" : `start as ${host.redactor.text(JSON.stringify(setting("command")))}`;
    const failure = `MCP server ${name} did not ${attempt}: ${problem}`;
    // Like a provider, someone else's server may be down for reasons that the change has no part in.
    if (isRescue || (isRemote && !isChanged)) return { profile, state: "unproved", reason: `its ${failure}` };
    const next = isRemote
      ? "correct its address or headers."
      : 'correct its command. An installer that provides it needs "when: before".';
    throw new FleetError(`profile ${profile}'s ${failure}`, `${next} ${optOut}`);
  };
}
