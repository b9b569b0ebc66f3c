// The agent's own token. The server's list of credentials, and not the host, says which tokens are alive.
import { ownerOf, sharedValue } from "../../../src/converge/index.js";
import type { Observed, Planning, StagingStep, Step } from "../../../src/converge/index.js";
import { defaultProfile } from "../../../src/hermes/profile-folders.js";
import { Account, isCredentialOf, isOfAnotherFleet, type Agent, type Credential } from "./account.js";
import { issuerOf, tokenKey, type Enrolment } from "./enrolment.js";

const renewWithinDays = 60;

/** What Preloop's server said about one profile. */
export interface AgentStatus {
  agentId: string;
  agent?: Agent;
  /** The account's models. They are listed only if the profile is routed to one. */
  models?: string[];
  /** Our fleet's identity. */
  fleet?: string;
}

const configOf = ({ folder }: Enrolment): string => `${folder}/config.yaml`;

export function tokenOnHost(enrolment: Enrolment, observed: Observed): string | undefined {
  const token = sharedValue(configOf(enrolment), tokenKey, observed);
  return typeof token === "string" ? token : undefined;
}

/** Preloop gives UTC with no zone, which JavaScript would read as local time. */
export const expiresAt = (text: string): number => Date.parse(text.replace(/T[\d:.]+$/, "$&Z"));

const daysLeft = ({ expires_at: at }: Credential): number =>
  at ? (expiresAt(at) - Date.now()) / 86_400_000 : Infinity;

export interface Verdict {
  level: "works" | "expiring" | "dead" | "suspended";
  text: string;
}

export function judge(token: string | undefined, agent: Agent | undefined): Verdict {
  const credential = agent?.credentials.find((one) => isCredentialOf(token, one));
  if (agent?.state === "suspended") return { level: "suspended", text: "the agent is suspended" };
  if (agent?.state !== "active") return { level: "dead", text: `the agent is ${agent?.state ?? "not enrolled"}` };
  if (!credential) return { level: "dead", text: "the token is revoked or unknown" };
  const date = credential.expires_at?.slice(0, 10);
  if (daysLeft(credential) <= 0) return { level: "dead", text: `the token expired on ${date}` };
  const level = daysLeft(credential) < renewWithinDays ? "expiring" : "works";
  return { level, text: date ? `the token expires on ${date}` : "the token does not expire" };
}

export function planToken(profile: string, enrolment: Enrolment, agentStatus: AgentStatus, planning: Planning): void {
  const { plan, earlier, observed, issued, secrets, changing } = planning;
  const { agent, agentId } = agentStatus;
  const path = configOf(enrolment);
  const label = { kind: "preloop", item: `Preloop agent ${agentId}`, ...ownerOf(enrolment.folder) };
  const fresh = issued?.get(path, issuerOf(enrolment));
  const token = fresh ?? tokenOnHost(enrolment, observed);
  const { level, text } = judge(token, agent);
  const copiesDiffer = earlier.changes.some(({ at, issuer }) => at?.[1] === path && issuer === issuerOf(enrolment));

  const isFromOtherFleet = (one: Credential): boolean => isOfAnotherFleet(one, agentStatus.fleet);
  if (!token && agent?.credentials.some(isFromOtherFleet)) {
    const problem = `${label.item} has a token from another fleet, which enrolling this host would revoke.`;
    plan.refuse(problem, "give this fleet a preloop.namespace of its own.");
    return;
  }

  if (level === "suspended") {
    // A suspension is someone's emergency stop, so an apply must not lift it.
    const problem = `${label.item} is suspended, so its tools are blocked`;
    plan.postponed.push({ ...label, action: "change", cause: "edited", declared: "active", observed: "suspended" });
    if (copiesDiffer) plan.refuse(`${problem}, and it can get no token.`, "resume it in Preloop.");
    else plan.notes.push(`${problem} until it is resumed in Preloop`);
    return;
  }

  const mints = !fresh && (copiesDiffer || level !== "works");
  if (mints && !copiesDiffer) {
    const cause = level === "expiring" ? "pending" : "edited";
    plan.changes.push({ ...label, action: "change", cause, declared: "(a new token)", observed: `(${text})` });
    plan.changedPaths.push(path);
  }
  if (mints) plan.steps.stage.push(mint(profile, enrolment, agentStatus, planning));

  // An unused token is the one that is being replaced, or one from a run whose controller died.
  const unused = agent?.credentials.filter((one) => !isCredentialOf(token, one)) ?? [];
  if (!agent || unused.length === 0) return;
  const doing = "revoking Preloop tokens that are no longer in use";
  plan.steps.tidy.push({ doing, run: () => new Account(enrolment, secrets).revoke(agent, unused) });
  if (!changing) plan.changes.push({ ...label, key: "unused tokens", action: "remove", cause: "pending" });
}

function mint(
  profile: string,
  enrolment: Enrolment,
  { agentId, fleet }: AgentStatus,
  { secrets, issued }: Planning,
): StagingStep {
  return {
    makes: `a token for ${agentId}`,
    doing: `enrolling profile ${profile} in Preloop`,
    async run(host) {
      const account = new Account(enrolment, secrets);
      const { name } = host.target;
      const agent = await account.enrol(agentId, profile === defaultProfile ? name : `${name}/${profile}`);
      const { credential, token } = await account.mint(agent, fleet);
      host.redactor.add(token);
      const revocation = { doing: "revoking the new Preloop token", run: () => account.revoke(agent, [credential]) };
      issued!.add(configOf(enrolment), issuerOf(enrolment), token, revocation);
    },
  };
}

/** Runs after a change of namespace. The host supplied the earlier ID, so only the host's own token is revoked. */
export function revokeUnderEarlierId(earlierId: string, enrolment: Enrolment, { secrets, observed }: Planning): Step {
  const token = tokenOnHost(enrolment, observed);
  return {
    doing: "revoking the Preloop token of the agent's earlier ID",
    async run() {
      const account = new Account(enrolment, secrets);
      const agent = await account.agent(earlierId);
      const held = agent?.credentials.filter((one) => isCredentialOf(token, one)) ?? [];
      if (agent) await account.revoke(agent, held);
    },
  };
}

/** By profile. A profile is left out if its account's token is not available on the controller. */
export type AgentStatuses = Map<string, AgentStatus>;
