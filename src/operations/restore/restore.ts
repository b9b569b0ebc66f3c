import { randomUUID } from "node:crypto";
import * as z from "zod";
import { rivals } from "../../../components/adoption/host/plan.js";
import { backupsOf, ProgramProblem, runProgram } from "../../../components/backups/host/program.js";
import { requireNoSharedChats } from "../../../components/backups/host/shared-chats.js";
import { readReleases } from "../../../components/hermes/host/installed.js";
import { planMigration, release } from "../../../components/hermes/host/release.js";
import { services } from "../../../components/service/host/services.js";
import { joinPlans, PlanPart, requireNoRefusal, Secrets, sourcesIn } from "../../converge/index.js";
import type { Host, Kind, Move, Plan } from "../../converge/index.js";
import { AfterConfirmError, commit, stage } from "../../converge/commit.js";
import { agentsIn, endProcesses, processScripts } from "../../converge/gateway/processes.js";
import type { Inspection } from "../../converge/inspect.js";
import { isIssuedRef } from "../../converge/issued.js";
import { describeUnproved } from "../../converge/plan.js";
import { withRefusalReceipt } from "../../converge/receipts.js";
import { catchingAsync, FleetError, withDetail } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { isSecretRef } from "../../secrets/reference.js";
import { Convergence } from "../convergence.js";
import { inspect, underLock, whenSettled } from "../inspect.js";
import { stillDiffers } from "../still-differs.js";
import { Staging, type Source, type Unpacked } from "./staging.js";

export interface RestoreRequest {
  source: Source;
  /** Replace this agent alone. */
  profile?: string;
  /** For the manifest of a host that has never been applied. The first apply takes it over. */
  stack: string;
  /** Asked once the archive is known to be sound, before anything stops. It refuses by throwing. */
  approve(unpacked: Unpacked): Promise<void>;
}

export interface Restored {
  archive: string;
  files: number;
  /** Where the data that was there has gone, if there was any. */
  kept?: string;
  notes: string[];
}

/** Replaces an agent's data and converges the host on it: wholly, or, after a rollback, not at all. */
export async function restore(host: Host, request: RestoreRequest): Promise<Restored> {
  return underLock(host, (run) => restoreUnderLock(host, run, request));
}

/** Ends whatever else has one of the agent's databases open for writing, and says what that was. */
export async function stopWriters(host: Host, profile?: string): Promise<string[]> {
  const args = { home: backupsOf(host).home, profile };
  const answer = await catchingAsync(ProgramProblem, runProgram(host, "stopping writers", "stop-writers", args));
  if (answer instanceof ProgramProblem) throw new FleetError(`${answer.problem}.`, "end it, and try again.");
  const writers = z.array(z.string()).parse(answer);
  return writers.map((writer) => `${writer} on ${host.target.name}, and was stopped`);
}

async function restoreUnderLock(host: Host, run: string, request: RestoreRequest): Promise<Restored> {
  const { source, profile, stack } = request;
  const receipt = { run, action: "restore" };
  const found = await inspectServices(host, profile);
  const owner = found.manifests.own?.owner ?? {
    token: randomUUID(),
    name: host.target.name,
    stack,
    fleet: await fleetIdOf(host.controller.root),
  };
  const staging = await Staging.on(host, profile);
  const unpacked = await withRefusalReceipt(host, receipt, () => prepare(host, request, found, staging));

  const convergence = new Convergence(host, { owner, replacesData: true });
  const { notes } = convergence;
  let moves: Move[] | undefined;
  const replan = async (): Promise<Plan> =>
    moves ? planOnRestoredData(host, convergence) : (await inspectServices(host, profile)).plan;
  // The services may have changed while the archive was sent.
  const plan = await replan();
  requireNoRefusal(plan);
  await staging.makeReady();
  const unproved = await commit(host, {
    receipt: {
      ...receipt,
      changes: [{ kind: "data", item: source.name, key: profile, action: "change", cause: "pending" }],
    },
    plan,
    replan,
    issued: convergence.issued,
    // An update that was pending happens too. A whole home is kept as it is, but other profiles' data is not.
    needsNoBackup: profile === undefined,
    async whileDown(transaction) {
      notes.push(...(await stopWriters(host, profile)));
      host.progress("swapping in the restored data");
      await staging.keepLogins();
      moves = await staging.moves();
      await transaction.swap({ ...new PlanPart(), moves });
    },
    async beforeConfirm() {
      notes.push(...readBack(host, await convergence.look()));
      await convergence.withdrawCopies();
    },
  }).catch((error: unknown) => {
    if (error instanceof AfterConfirmError) throw error;
    throw withDetail(error, `Whichever data is not in use is kept in ${staging.folder}.`);
  });
  await staging.noteStalePaths(unpacked);
  const kept = moves?.find(({ to }) => to === staging.kept)?.to;
  return {
    archive: source.name,
    files: unpacked.files,
    kept,
    notes: [...notes, ...staging.notes, ...unproved.map(describeUnproved)],
  };
}

/** Plans the release, and a restart of all that reads the home. It reads none of the agent's files, which may be broken. */
async function inspectServices(host: Host, profile?: string): Promise<Inspection> {
  const agents = agentsIn(backupsOf(host).home, profile);
  const newData: Kind = {
    section: "services",
    plan(_declared, _applied, { plan, target }) {
      plan.changedPaths.push(...Object.values(target.services ?? {}).flatMap(({ watches = [] }) => watches));
      endProcesses(agents, plan, host);
    },
  };
  const found = await whenSettled(host, () => inspect(host, { only: [release, newData, services, rivals] }));
  if (found.ownerError) throw found.ownerError;
  // The restored agent may have started its overdue jobs by the time of a rollback.
  const undo = new PlanPart();
  undo.scripts.undoStop.push(`(${processScripts(agents, host).end}\n)`);
  return { ...found, plan: joinPlans(found.plan, undo) };
}

/** All that can be done while the old gateway serves. The release comes first: a new host may have no Python. */
async function prepare(
  host: Host,
  request: RestoreRequest,
  { plan, held }: Inspection,
  staging: Staging,
): Promise<Unpacked> {
  const { target, controller } = host;
  try {
    // A restore applies the inventory and starts the agent, which is what a hold is there to prevent.
    if (held)
      throw new FleetError(`it is held: ${held}.`, `lift the hold with: hermes-fleet start --host ${target.name}`);
    // Secrets in Pulumi's config cannot be read without the stack, and keep the archive's value until the next apply.
    const references = sourcesIn(target).flatMap((secret) => ("pulumi" in secret ? [] : { secret }));
    (await Secrets.resolve(references, controller)).requireAll();
    await stage(host, plan, async () => (await inspectServices(host, request.profile)).plan);
    await requireNoSharedChats(host, request.profile, "restore the whole home, without --profile. Or ");
    const unpacked = await staging.build(request.source);
    await request.approve(unpacked);
    return unpacked;
  } catch (error) {
    await staging.discard().catch(() => undefined);
    throw error;
  }
}

/** An ordinary apply's plan. It finds the services stopped, and so starts them once the declared keys are written. */
async function planOnRestoredData({ layout, target }: Host, convergence: Convergence): Promise<Plan> {
  const found = await convergence.look();
  const [{ observed }, earlier, plan] = [found, convergence.planFrom(found), new PlanPart()];
  const { current } = readReleases(layout, observed);
  // The archive may be from an earlier release.
  if (current && !earlier.changedPaths.includes(layout.current)) {
    planMigration(target.release!, layout.current, current.configSchema, undefined, { plan, earlier, observed });
  }
  return joinPlans(earlier, plan);
}

/** Fails unless the host matches. Returns a note for each key that has to wait for an apply. */
function readBack({ target }: Host, { plan, secrets }: Inspection): string[] {
  return plan.changes.map((change) => {
    const { item, key = "" } = change;
    const declared = target.keys?.[item]?.[key];
    // What is issued needs its account's secret, and only one in Pulumi's config can be missing by now.
    const waits = isSecretRef(declared)
      ? "missing" in secrets.of(declared.secret)
      : isIssuedRef(declared) && secrets.missing();
    if (!waits) throw stillDiffers("the restore", change);
    return `${key} in ${item} comes from Pulumi's config, and is not up to date until the next apply`;
  });
}
