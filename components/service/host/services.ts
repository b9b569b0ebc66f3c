import * as z from "zod";
import { namesIn, ownerOf, planOwnedFile } from "../../../src/converge/index.js";
import type { AppliedService, Items, Kind, Label, Planning, ServiceItem } from "../../../src/converge/index.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import { healthOf, healthProbes, reportProblem } from "../../../src/converge/gateway/health.js";
import { agentsLeaving, endProcesses } from "../../../src/converge/gateway/processes.js";
import { observeServices, servicesIn, supervised, unlessStopped } from "../../../src/converge/in-service.js";
import { interrupt, type Subject } from "../../../src/converge/interrupt.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import type { ServiceRef, ServiceStatus, ServiceUpdate } from "../../../src/converge/managers/manager.js";
import { transitionsOf, type Supervised } from "../../../src/converge/transitions.js";
import { sha256 } from "../../../src/hash.js";

const appliedService = z.object({
  manager: z.custom<ServiceItem["manager"]>((manager) => typeof manager === "string"),
  path: z.string(),
  sha256: z.string(),
  restartOn: z.string(),
  profile: z.string().optional(),
  setting: z.string().optional(),
  /** These two let `stop`, `start` and `restart` work from what was applied, whatever the inventory says by then. */
  state: z.enum(["running", "waiting"]).optional(),
  gateway: z
    .looseObject({
      home: z.string(),
      channels: z.array(z.string()),
      profiles: z.array(z.string()).optional(),
      healthyWithinSeconds: z.number(),
      drainSeconds: z.number(),
    })
    .optional(),
});
type Declared = Record<string, ServiceItem>;
type Applied = Record<string, AppliedService>;

/** Supervised programs. A correct file and a running process are separate facts, and both are compared. */
export const services: Kind<Declared, Applied> = {
  section: "services",
  applied: z.record(z.string(), appliedService),

  probes(declared = {}, applied = {}, { machine }) {
    const refs = refsOf(declared, applied);
    if (refs.length === 0) return [];
    const homes = [declared, applied].flatMap((services) =>
      gatewaysOf({ services } as Items).map(({ role }) => role.home),
    );
    return [
      ...refs.map(({ path }) => ({ file: path })),
      ...managerOf(machine).probes(refs, machine),
      ...homes.flatMap(healthProbes),
    ];
  },

  async plan(declared = {}, applied = {}, planning) {
    const refs = refsOf(declared, applied);
    if (refs.length > 0) planOwn(refs, declared, applied, planning);
    if (planning.target.addOn) await restartOthersGateways(planning);
    endLeavingAgents(declared, planning);
    if (refs.length === 0) return undefined;
    return Object.fromEntries(Object.entries(declared).map(([name, item]) => [name, recordOf(item)]));
  },

  irreversible: (applied) =>
    Object.entries(applied).map(([name, { restartOn, gateway }]) => ({
      what: `the service ${name}`,
      value: [gateway ? gateway.settings : restartOn],
    })),
};

export function refsOf(declared: Declared = {}, applied: Applied = {}): ServiceRef[] {
  return namesIn(declared, applied).map((name) => {
    const { manager, path } = (declared[name] ?? applied[name])!;
    return { name, manager, path };
  });
}

export function recordOf(item: ServiceItem): AppliedService {
  const { manager, path, definition, restartOn, state, gateway, setting } = item;
  const role = gateway && { gateway, ...ownerOf(gateway.home) };
  return { manager, path, sha256: sha256(definition), restartOn, state, setting, ...role };
}

function planOwn(refs: ServiceRef[], declared: Declared, applied: Applied, planning: Planning): void {
  const { machine, observed, plan, earlier, target } = planning;
  const manager = managerOf(machine);
  const statuses = manager.read(refs, observed, machine);
  const wanted = refs.filter(({ name }) => declared[name]);
  if (wanted.length > 0) manager.prepare(wanted, planning, Object.keys(applied).length > 0);

  const up: Record<string, Supervised> = {};
  const subjects = refs.map((ref): Subject => {
    const [item, last, status] = [declared[ref.name], applied[ref.name], statuses.get(ref.name)!];
    const { state, gateway } = (item ?? last)!;
    // A gateway that crashes over and over is running for part of the time, and must not pass for sound then.
    const isLooping = gateway && healthOf(gateway, status, observed).state === "crash-looping";
    const was: ServiceStatus = isLooping ? { ...status, state: "restarting" } : status;
    const definition = item ? planDefinition(ref, item, last, was, planning) : planRemoval(ref, last!, was, planning);
    const isScheduled = last?.state === "waiting" && was.state !== "unloaded";
    if (isScheduled || was.state === "running") {
      up[ref.name] = { ...ref, ...definition, gateway: last?.gateway, state: isScheduled ? "waiting" : "running" };
    }
    return { ...ref, state, gateway, was };
  });

  const keys = earlier.changes.flatMap(({ at, item, key, isSecret }) =>
    at?.[0] === "keys" && key ? { path: item, key, isSecret } : [],
  );
  const transitions = transitionsOf(up, declared, earlier.changedPaths, { target, keys });
  const updates = subjects.flatMap((subject): ServiceUpdate[] => {
    const [item, action] = [declared[subject.name], transitions.find(({ name }) => name === subject.name)?.action];
    const differs = !item || action || plan.changes.some((change) => change.item === subject.name);
    return differs ? [{ ...subject, item, starts: action === "start" || action === "restart" }] : [];
  });
  interrupt(transitions, subjects, planning, { updates });
}

/** Reports how a service differs from its declaration, and returns what it is running under. */
function planDefinition(
  ref: ServiceRef,
  item: ServiceItem,
  last: AppliedService | undefined,
  was: ServiceStatus,
  planning: Planning,
): Pick<Supervised, "restartOn" | "definition"> {
  const { plan, earlier, observed, redactor, machine } = planning;
  const label = labelOf(ref, recordOf(item));
  const differs = (key: string, declared: string, found: string, at?: string[]): void => {
    const cause = last ? "edited" : "pending";
    plan.changes.push({ ...label, key, action: "change", cause, declared, observed: found, at });
  };

  const declared = { sha256: sha256(item.definition), mode: "644", content: () => item.definition };
  const appliedSha256 = last?.path === ref.path ? last.sha256 : undefined;
  const rewritten = planOwnedFile({ label, path: ref.path, declared, appliedSha256 }, planning);
  const found = observed.file(ref.path)?.bytes.toString();
  if (rewritten && found !== undefined) {
    rewritten.at = ["services", ref.name, "definition"];
    rewritten.observed = redactor.text(found);
  }
  const isDown = item.state === "running" ? was.state !== "running" : was.state === "unloaded";
  if (found !== undefined || last) {
    if (isDown) differs("state", item.state, was.state, ["services", ref.name, "state"]);
    if (!was.enabled) differs("at boot", "enabled", "disabled");
  }
  if (was.stale && !rewritten) differs("loaded definition", "the file's", "an earlier one");
  for (const path of was.overrides) {
    plan.changes.push({ ...label, key: "override", action: "remove", cause: "edited", observed: path });
    plan.writes.push({ path, keepCopy: true });
  }
  for (const domain of was.elsewhere ?? []) {
    const cause = last?.manager === domain ? "pending" : "edited";
    plan.changes.push({ ...label, key: "domain", action: "change", cause, declared: item.manager, observed: domain });
  }
  const problem = item.gateway && reportProblem(item.gateway.home, observed);
  if (problem) plan.notes.push(`the gateway's health is not known: ${problem}`);

  const parts = managerOf(machine).filesOf(ref, machine);
  const rewrites = [...earlier.changes.filter((one) => parts.includes(one.item) && !one.key), rewritten ?? []].flat();
  const isTampered =
    rewrites.some(({ cause }) => cause === "edited") || was.overrides.length > 0 || was.elsewhere?.length;
  // Files that are already as declared say more than a manifest, which may have been lost.
  const restartOn = rewrites.length > 0 ? last?.restartOn : item.restartOn;
  return { restartOn: isTampered ? undefined : restartOn, definition: was.stale ? undefined : found };
}

function planRemoval(ref: ServiceRef, last: AppliedService, was: ServiceStatus, planning: Planning): undefined {
  const label = labelOf(ref, last);
  const removed = planOwnedFile({ label, path: ref.path, appliedSha256: last.sha256 }, planning);
  if (!removed && was.state === "running") planning.plan.changes.push({ ...label, action: "remove", cause: "pending" });
}

function labelOf({ name }: ServiceRef, { profile, setting }: AppliedService): Label {
  return { kind: "service", item: name, ...(profile && { profile }), ...(setting && { setting }) };
}

/** A scope that adds to an agent has no gateway of its own, and so restarts the one that another scope recorded. */
async function restartOthersGateways(planning: Planning): Promise<void> {
  const { manifests, holds, earlier } = planning;
  const gateways = unlessStopped(servicesIn(manifests.others), holds).filter(({ gateway }) => gateway);
  const transitions = transitionsOf(supervised(gateways), supervised(gateways), earlier.changedPaths);
  const affected = gateways.filter((one) => transitions.some(({ name }) => name === one.name));
  interrupt(transitions, await observeServices(affected, holds, planning), planning);
}

/** Ends the processes of each agent that is parked or removed. */
function endLeavingAgents(services: Declared, planning: Planning): void {
  const { manifests, leaving, target, earlier, plan } = planning;
  const [was, now] = [manifests.own?.applied, { services }].map((side) => gatewaysOf(side).map(({ role }) => role));
  const leftHome = leaving ? target.release?.hermesHome : undefined;
  for (const agents of agentsLeaving(was!, now!, earlier.moves, leftHome)) endProcesses(agents, plan, planning);
}
