import * as z from "zod";
import { namesIn, planEach } from "../../../src/converge/index.js";
import type { Kind, Planning, VendorContext, Withdrawal } from "../../../src/converge/index.js";
import { asFleetError, FleetError } from "../../../src/errors.js";
import { fleetIdOf } from "../../../src/fleet-id.js";
import { canonical } from "../../../src/hash.js";
import { defaultProfile, hermesHomeOf, profileNamePattern } from "../../../src/hermes/profile-folders.js";
import { Account } from "./account.js";
import { agentIdOf, issuerOf, loaderFolder, type Enrolment, type Enrolments } from "./enrolment.js";
import { packagesProbe, planPackages, planPackagesRemoval, verify } from "./packages.js";
import { preloopCheck } from "./status.js";
import { planToken, revokeUnderEarlierId, type AgentStatus, type AgentStatuses } from "./token.js";

/** The manifest records neither the server's address nor the token's source, because the agent could edit them. */
const appliedSchema = z.record(
  z.string().regex(profileNamePattern),
  z.object({ folder: z.string(), packages: z.string(), agentId: z.string().optional() }),
);
export type AppliedEnrolments = z.infer<typeof appliedSchema>;

declare module "../../../src/converge/declaration.js" {
  interface Items {
    preloop?: Enrolments;
  }
  interface Applied {
    preloop?: AppliedEnrolments;
  }
}

/** Manages each governed profile's Preloop agent, token and packages. Other kinds write its keys and files. */
export const preloop: Kind<Enrolments, AppliedEnrolments, AgentStatuses> = {
  section: "preloop",
  status: [preloopCheck],
  applied: appliedSchema,

  probes: (declared, applied, { layout }) => namesIn(declared, applied).map((name) => packagesProbe(layout, name)),

  async ask(declared, { name, root, secrets }) {
    const fleet = await fleetIdOf(root);
    const askable = Object.entries(declared).filter(([, { token }]) => "value" in secrets.of(token.secret));
    const statuses = askable.map(async ([profile, enrolment]) => {
      const account = new Account(enrolment, secrets);
      const agentId = agentIdOf(enrolment, name, profile);
      const [agent, models] = await Promise.all([
        account.agent(agentId),
        enrolment.model ? account.models() : undefined,
      ]);
      return [profile, { agentId, agent, models, fleet }] as const;
    });
    return new Map(await Promise.all(statuses));
  },

  plan(declared = {}, applied = {}, planning, statuses) {
    for (const [profile, { folder }] of Object.entries(applied)) {
      if (Object.hasOwn(declared, profile)) continue;
      planPackagesRemoval(profile, folder, planning);
      if (planning.leaving) continue;
      planning.plan.notes.push(
        `profile ${profile} is no longer gated by Preloop. Its token is revoked with what the stack's state remembers; ` +
          "if that state was lost, decommission the agent in Preloop",
      );
    }
    refuseSharedGateway(declared, planning);
    return planEach(Object.keys(declared), (profile) => {
      const [enrolment, last, agentStatus] = [declared[profile]!, applied[profile], statuses?.get(profile)];
      planEnrolment(profile, enrolment, last, agentStatus, planning);
      const { folder, packages } = enrolment;
      return { folder, packages: packages.join(" "), agentId: agentStatus?.agentId ?? last?.agentId };
    });
  },

  pathsChanged: (before = {}, after = {}) =>
    Object.entries(after).flatMap(([profile, { folder, packages }]) =>
      canonical(before[profile]?.packages) === canonical(packages) ? [] : loaderFolder(folder),
    ),

  async withdraw(former, declared = {}, asking) {
    const dropped = Object.entries(former).filter(
      ([profile, { url, namespace }]) => declared[profile]?.url !== url || declared[profile].namespace !== namespace,
    );
    return (await Promise.all(dropped.map(([profile, enrolment]) => release(profile, enrolment, asking)))).flat();
  },
};

/** Validation sees one resource at a time, but a Pulumi program may declare Preloop and the profiles in two. */
function refuseSharedGateway(declared: Enrolments, { plan, target, manifests, leaving }: Planning): void {
  for (const { applied } of leaving ? [] : manifests.others) {
    const ungated = [
      [declared, applied.profiles?.states] as const,
      [applied.preloop, target.profiles?.states] as const,
    ].flatMap(([gated = {}, states = {}]) =>
      Object.keys(states).filter(
        (name) => states[name] === "multiplexed" && [defaultProfile, name].some((one) => Object.hasOwn(gated, one)),
      ),
    );
    if (ungated.length === 0) continue;
    const problem = `Preloop cannot gate a gateway that profiles share, so ${ungated.join(", ")} would run ungated.`;
    plan.refuse(problem, "give each standalone: true.");
  }
}

function planEnrolment(
  profile: string,
  enrolment: Enrolment,
  last: AppliedEnrolments[string] | undefined,
  agentStatus: AgentStatus | undefined,
  planning: Planning,
): void {
  const { plan, secrets } = planning;
  const { folder, model, loader } = enrolment;
  plan.claims.push(loaderFolder(folder));
  planPackages(profile, enrolment, last?.packages, planning);
  if (loader) plan.steps.afterSwap.push(verify(profile, hermesHomeOf(folder)));

  const token = secrets.of(enrolment.token.secret);
  if ("missing" in token) plan.notes.push(`${issuerOf(enrolment)} was not asked about its token: ${token.missing}`);
  if (!agentStatus) return;
  if (model && !agentStatus.models?.includes(model)) {
    const known = agentStatus.models?.slice(0, 20).join(", ") || "none";
    const next = `add it there with its gateway on, or set preloop.model to one that it has: ${known}.`;
    plan.refuse(`${issuerOf(enrolment)} has no model ${model}.`, next);
  }
  const was = last?.agentId?.split(":").slice(1, -1).join(":");
  if (was && agentIdOf({ ...enrolment, enrolledAs: was }, was, profile) !== agentStatus.agentId) {
    const name = planning.redactor.text(was);
    const problem = `profile ${profile} is enrolled in Preloop under the host name ${name}, and as a new agent it would lose its policies.`;
    const next = `set preloop.enrolledAs: ${name}. To start afresh, remove preloop, apply, and declare it again.`;
    plan.refuse(problem, next);
    return;
  }
  planToken(profile, enrolment, agentStatus, planning);
  if (last?.agentId && last.agentId !== agentStatus.agentId) {
    plan.steps.tidy.push(revokeUnderEarlierId(last.agentId, enrolment, planning));
  }
}

async function release(profile: string, enrolment: Enrolment, { name, secrets }: VendorContext): Promise<Withdrawal[]> {
  const account = new Account(enrolment, secrets);
  const agentId = agentIdOf(enrolment, name, profile);
  const fail = (error: unknown): never => {
    const { problem, next } = asFleetError(error);
    throw new FleetError(`the token of Preloop agent ${agentId} is not revoked: ${problem}`, next);
  };
  const agent = await account.agent(agentId).catch(fail);
  if (!agent || (agent.credentials.length === 0 && agent.state !== "active")) return [];
  return [
    {
      doing: `revoking the token of Preloop agent ${agentId}`,
      done: `revoked the token of Preloop agent ${agentId}`,
      run: () => account.release(agent).catch(fail),
    },
  ];
}
