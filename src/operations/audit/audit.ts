import { agentsOn, type FoundAgent } from "../../../components/audit/host/agents.js";
import { Listing, surveyProbes } from "../../../components/audit/host/listing.js";
import { channelsOf } from "../../../components/audit/host/undeclared.js";
import { unreadableViolation } from "../../../components/audit/host/violations.js";
import type { Relaxed } from "../../../components/audit/policy.js";
import { itemKinds } from "../../../components/audit/render.js";
import { confinementOfAgents } from "../../../components/sandbox/host/state.js";
import type { Target } from "../../converge/declaration.js";
import type { Controller, Host } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import { messageOf } from "../../errors.js";
import { managedVariable } from "../../hermes/access-keys.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import type { Redactor } from "../../secrets/redact.js";
import { awayText, statusOfError } from "../host-status.js";
import { redactingErrors } from "../inspect.js";
import { examine } from "../preview.js";
import { agentFacts, factOf } from "./agent.js";
import type { Fact } from "./fact.js";
import { accountFacts, reachProbes, sandboxFacts } from "./reach.js";
import { botsOf, sharedTokens, type Bot } from "./shared-tokens.js";

export interface Audit {
  host: string;
  /** `away`, `unreachable` and `unchecked` say nothing about the host's state. */
  status: "clean" | "findings" | "away" | "unreachable" | "unchecked";
  agents: { profile: string; facts: Fact[] }[];
  /** What holds for every agent there. */
  account: Fact[];
  problem?: string;
}

/** One host's audit, before it is compared with the others'. */
export interface HostAudit extends Audit {
  bots: Bot[];
  policy?: Relaxed;
}

/** Reads one host in one round trip. It takes no lock and writes nothing. */
export async function auditOf(declared: Target, controller: Controller): Promise<HostAudit> {
  const target: Target = { ...declared, survey: { ...declared.survey!, lists: [...itemKinds, "pairing"] } };
  try {
    const probes = [...surveyProbes(target.survey!), ...reachProbes(target)];
    const [inspection, host] = await examine(target, controller, { probes, vendors: false });
    return await redactingErrors(host, judge(inspection, host));
  } catch (error) {
    const { status, problem = awayText() } = statusOfError(target, error, "unchecked");
    return { host: target.name, status, agents: [], account: [], bots: [], problem };
  }
}

async function judge({ observed, manifests, plan, ownerError }: Inspection, host: Host): Promise<HostAudit> {
  const { target, controller, redactor } = host;
  const { root } = controller;
  const scopes = [manifests.own ?? [], manifests.others].flat().flatMap(({ applied }) => applied.managedScope ?? []);
  // Only a `Profile` resource with locked keys costs another round trip.
  await observed.add(
    host,
    scopes.flatMap(({ files }) => Object.keys(files).map((file) => ({ file }))),
  );

  const listing = new Listing(target.survey!, observed);
  const scene = { target, manifests, observed };
  const moved = agentsOn(listing, scene).filter(({ settings }) => settings.env[managedVariable] !== undefined);
  const managedFolderOf = (folder: string): string | undefined =>
    moved.some((agent) => agent.folder === folder)
      ? undefined
      : scopes.find((one) => one.folders[folder])?.folders[folder];
  const found = agentsOn(listing, { ...scene, managedFolderOf });
  for (const agent of found) learnSecretLists(agent, secretVariablesOf(manifests, agent), redactor);

  const context = { ...scene, listing, root, redactor, claims: [...plan.claims, ...(manifests.own?.claims ?? [])] };
  const confinement = confinementOfAgents(target, observed);
  const sandboxOf = ({ profile, declaredBy }: FoundAgent): Fact[] => {
    const own = confinement.find((one) => one.profile === profile);
    if (own) return sandboxFacts(own, target);
    const text = declaredBy
      ? "its sandbox is declared by another resource, and was not checked"
      : `it has no sandbox but that of the ${defaultProfile} profile's gateway, if that serves it`;
    return [{ question: "touch", level: "notice", text }];
  };
  const shown = (facts: Fact[]): Fact[] => facts.map((fact) => ({ ...fact, text: redactor.text(oneLine(fact.text)) }));
  const agents = [
    ...found.map((agent) => ({ profile: agent.profile, facts: [...agentFacts(agent, context), ...sandboxOf(agent)] })),
    ...confinement
      .filter(({ profile }) => profile.includes("."))
      .map((seat) => ({ profile: seat.profile, facts: sandboxFacts(seat, target) })),
  ];
  const all = `${target.survey!.hermesHome}/profiles`;
  const unseen = listing.has("unreadable", all) ? [factOf(unreadableViolation(all))] : [];
  return {
    host: target.name,
    status: ownerError ? "unchecked" : "clean",
    agents: agents.map(({ profile, facts }) => ({ profile, facts: shown(facts) })),
    account: shown([...accountFacts(target, observed, root), ...unseen]),
    problem: ownerError && redactor.text(messageOf(ownerError)),
    // A parked host is expected to have the tokens of the one that took its place.
    bots: (target.services ? found : []).flatMap((agent) =>
      botsOf(target.name, agent.profile, channelsOf(agent, scene)),
    ),
    policy: target.policy,
  };
}

/** A name from the host must not pass for another line of the report. */
const oneLine = (text: string): string => text.replaceAll("\n", "\\n");

function secretVariablesOf({ own, others }: Inspection["manifests"], { folder }: FoundAgent): string[] {
  const records = [own ?? [], others]
    .flat()
    .flatMap(({ applied }) => Object.entries(applied.keys?.[`${folder}/.env`] ?? {}));
  return records.flatMap(([key, { secret }]) => (secret ? key : []));
}

/** An allow-list that is a secret must not show through the list of paired users, which has its members. */
function learnSecretLists({ settings }: FoundAgent, secretVariables: string[], redactor: Redactor): void {
  for (const value of secretVariables.map((name) => settings.env[name])) {
    if (typeof value === "string") for (const part of [value, ...value.split(",")]) redactor.add(part.trim());
  }
}

/** Adds what only a comparison of hosts shows, applies the fleet's policy, and gives each host its verdict. */
export function compareAudits(hosts: HostAudit[]): Audit[] {
  const shared = sharedTokens(hosts.flatMap(({ bots }) => bots));
  return hosts.map(({ bots, policy = {}, ...audit }) => {
    const relaxed = (facts: Fact[]): Fact[] =>
      facts.map((fact) => {
        const response = fact.rule && policy[fact.rule];
        return response ? { ...fact, level: response === "warn" ? "notice" : "info" } : fact;
      });
    const agents = audit.agents.map(({ profile, facts }) => {
      const clashes = bots.flatMap((bot) => (bot.profile === profile && shared.get(bot)) || []);
      return { profile, facts: relaxed([...facts, ...clashes]) };
    });
    const account = relaxed(audit.account);
    const hasFindings = [...agents.flatMap(({ facts }) => facts), ...account].some(({ level }) => level === "finding");
    return { ...audit, status: hasFindings ? "findings" : audit.status, agents, account };
  });
}
