import * as z from "zod";
import { confirmStarted } from "../../../src/converge/confirm-started.js";
import type { ServiceItem } from "../../../src/converge/declaration.js";
import { gatewayProbes, planGateways, seeThroughCrashLoop, type Gateway } from "../../../src/converge/gateway/plan.js";
import { namesIn, type Kind, type Planning } from "../../../src/converge/kind.js";
import { managerOf } from "../../../src/converge/managers/index.js";
import type { ServiceRef, ServiceStatus, Transition } from "../../../src/converge/managers/manager.js";
import { planOwnedFile } from "../../../src/converge/owned-file.js";
import { ownerOf } from "../../../src/converge/profile-location.js";
import { sha256 } from "../../../src/hash.js";

const appliedService = z.object({
  manager: z.custom<ServiceItem["manager"]>((manager) => typeof manager === "string"),
  path: z.string(),
  sha256: z.string(),
  restartOn: z.string(),
  profile: z.string().optional(),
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
export type AppliedService = z.infer<typeof appliedService>;
type Declared = Record<string, ServiceItem>;
type Applied = Record<string, AppliedService>;

/** Supervised programs. A correct file and a running process are separate facts, and both are compared. */
export const services: Kind<Declared, Applied> = {
  applied: z.record(z.string(), appliedService),

  probes(declared = {}, applied = {}, { machine }) {
    const refs = refsOf(declared, applied);
    if (refs.length === 0) return [];
    return [
      ...refs.map(({ path }) => ({ file: path })),
      ...managerOf(machine).probes(refs, machine),
      ...Object.values(declared).flatMap(({ gateway }) => (gateway ? gatewayProbes(gateway, machine) : [])),
    ];
  },

  plan(declared = {}, applied = {}, planning) {
    const { machine, observed, plan } = planning;
    const refs = refsOf(declared, applied);
    if (refs.length === 0) return undefined;
    const manager = managerOf(machine);
    const statuses = manager.read(refs, observed, machine);
    const wanted = refs.filter(({ name }) => declared[name]);
    if (wanted.length > 0) manager.prepare(wanted, planning, Object.keys(applied).length > 0);

    const gateways: Gateway[] = [];
    const all = [...statuses.values()];
    const transitions = refs.flatMap((ref) => {
      const item = declared[ref.name];
      const found = statuses.get(ref.name)!;
      const status = item?.gateway ? seeThroughCrashLoop(item.gateway, found, observed) : found;
      const transition = item
        ? planService(ref, item, applied[ref.name], status, planning)
        : planRemoval(ref, applied[ref.name]!, status, planning);
      if (item?.gateway) gateways.push({ ref, role: item.gateway, status, all, starts: transition?.starts ?? false });
      return transition ?? [];
    });
    planGateways(gateways, planning);
    plan.confirm.push(...transitions.filter(({ starts, item }) => starts && !item?.gateway).map(confirmStarted));
    if (transitions.length > 0) manager.carryOut(transitions, planning);
    return Object.fromEntries(Object.entries(declared).map(([name, item]) => [name, recordOf(item)]));
  },
};

function refsOf(declared: Declared, applied: Applied): ServiceRef[] {
  return namesIn(declared, applied).map((name) => {
    const { manager, path } = (declared[name] ?? applied[name])!;
    return { name, manager, path };
  });
}

function recordOf({ manager, path, definition, restartOn, state, gateway }: ServiceItem): AppliedService {
  return {
    manager,
    path,
    sha256: sha256(definition),
    restartOn,
    state,
    ...(gateway && { gateway: { ...gateway }, ...ownerOf(gateway.home) }),
  };
}

function planService(
  ref: ServiceRef,
  item: ServiceItem,
  last: AppliedService | undefined,
  was: ServiceStatus,
  planning: Planning,
): Transition | undefined {
  const { plan, observed, redactor, machine } = planning;
  const label = { kind: "service", item: ref.name };
  const changesBefore = plan.changes.length;
  const differs = (key: string, declared: string, found: string, at?: string[]): void => {
    plan.changes.push({
      ...label,
      key,
      action: "change",
      cause: last ? "edited" : "pending",
      declared,
      observed: found,
      at,
    });
  };

  const declared = { sha256: sha256(item.definition), mode: "644", content: () => item.definition };
  const appliedSha256 = last?.path === ref.path ? last.sha256 : undefined;
  const rewritten = planOwnedFile({ label, path: ref.path, declared, appliedSha256 }, planning);
  const found = observed.file(ref.path);
  if (rewritten && found) {
    rewritten.at = ["services", ref.name, "definition"];
    rewritten.observed = redactor.text(found.bytes.toString());
  }
  const isDown = item.state === "running" ? was.state !== "running" : was.state === "unloaded";
  if (found || last) {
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

  const manager = managerOf(machine);
  const parts = manager.filesOf(ref, machine);
  const rewrites = plan.changes.filter(
    (change) => change === rewritten || (parts.includes(change.item) && !change.key),
  );
  // New text for an unchanged declaration comes from a newer toolkit. Where it can, it waits for the next restart.
  const redefined =
    rewrites.some(({ cause }) => cause === "edited" || last?.restartOn !== item.restartOn) ||
    (manager.reloadRestarts && (rewritten !== undefined || was.stale));
  const displaced = was.overrides.length > 0 || Boolean(was.elsewhere?.length);
  const watchedChanged = item.watches?.some((path) => plan.changedPaths.has(path));
  const starts = item.state === "running" && Boolean(isDown || redefined || watchedChanged || displaced);
  if (starts && was.state === "running") plan.restarts.push(ref.name);
  return starts || plan.changes.length > changesBefore ? { ...ref, item, was, starts } : undefined;
}

function planRemoval(ref: ServiceRef, last: AppliedService, was: ServiceStatus, planning: Planning): Transition {
  const label = { kind: "service", item: ref.name, ...(last.profile && { profile: last.profile }) };
  const removed = planOwnedFile({ label, path: ref.path, appliedSha256: last.sha256 }, planning);
  if (!removed && was.state === "running") planning.plan.changes.push({ ...label, action: "remove", cause: "pending" });
  return { ...ref, was, starts: false };
}
