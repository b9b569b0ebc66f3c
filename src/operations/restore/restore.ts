import { randomUUID } from "node:crypto";
import * as z from "zod";
import { backupsOf, ProgramProblem, runProgram } from "../../../components/backups/host/program.js";
import { requireNoSharedChats } from "../../../components/backups/host/shared-chats.js";
import { readReleases } from "../../../components/hermes/host/installed.js";
import { planMigration } from "../../../components/hermes/host/release.js";
import { agentsIn, endProcesses, processScripts } from "../../converge/gateway/processes.js";
import { describeHolds, holdProbe, readHolds } from "../../converge/hold.js";
import type { Host } from "../../converge/host.js";
import type { Inspection } from "../../converge/inspect.js";
import { isIssuedRef } from "../../converge/issued.js";
import { withLock } from "../../converge/lock.js";
import { observe } from "../../converge/observe.js";
import type { Change, Plan } from "../../converge/plan.js";
import { Secrets, sourcesIn } from "../../converge/secrets.js";
import { Transaction } from "../../converge/transaction.js";
import { FleetError, UnreachableError } from "../../errors.js";
import { fleetIdOf } from "../../fleet-id.js";
import { isSecretRef } from "../../secrets/reference.js";
import { requireNoRefusal, Run } from "../apply.js";
import { stillDiffers } from "../still-differs.js";
import { survey, type Survey } from "./inspect-services.js";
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
  try {
    return await withLock(host, async (token) => {
      const found = await survey(host);
      const fleet = await fleetIdOf(host.controller.root);
      const owner = found.manifest?.owner ?? {
        token: randomUUID(),
        name: host.target.name,
        stack: request.stack,
        fleet,
      };
      return new Restore(host, { owner }, token).restore(request, found, await Staging.on(host, request.profile));
    });
  } catch (error) {
    throw host.redacted(error);
  }
}

/** Ends whatever else has one of the agent's databases open for writing, and says what that was. */
export async function stopWriters(host: Host, profile?: string): Promise<string[]> {
  try {
    const args = { home: backupsOf(host).home, profile };
    const writers = z.array(z.string()).parse(await runProgram(host, "stopping writers", "stop-writers", args));
    return writers.map((writer) => `${writer} on ${host.target.name}, and was stopped`);
  } catch (error) {
    throw error instanceof ProgramProblem ? new FleetError(`${error.problem}.`, "end it, and try again.") : error;
  }
}

class Restore extends Run {
  protected override readonly action = "restore";
  protected override readonly replacesData = true;
  private readonly notes: string[] = [];

  async restore(request: RestoreRequest, found: Survey, staging: Staging): Promise<Restored> {
    const unpacked = await this.prepare(request, found, staging);
    const change: Change = {
      kind: "data",
      item: request.source.name,
      key: request.profile,
      action: "change",
      cause: "pending",
    };
    await this.receipt("started", { changes: [change] });
    try {
      const { tidy, kept } = await this.replace(staging, request.profile);
      await this.receipt("confirmed");
      await this.runSteps(tidy);
      await staging.noteStalePaths(unpacked);
      return { archive: request.source.name, files: unpacked.files, kept, notes: [...this.notes, ...staging.notes] };
    } catch (error) {
      const failure = await this.revokeIssued(error);
      await this.receiptIfPossible("failed", failure);
      throw failure;
    }
  }

  /** All that can be done while the old gateway serves. The release comes first: a new host may have no Python. */
  private async prepare(request: RestoreRequest, { plan }: Survey, staging: Staging): Promise<Unpacked> {
    try {
      await this.requireNoHold();
      await this.requireSecrets();
      requireNoRefusal(plan);
      await this.runSteps(plan.stage);
      await requireNoSharedChats(this.host, request.profile, "restore the whole home, without --profile. Or ");
      const unpacked = await staging.build(request.source);
      await request.approve(unpacked);
      return unpacked;
    } catch (error) {
      await staging.discard().catch(() => undefined);
      await this.receiptIfPossible("refused", error);
      throw error;
    }
  }

  /** A restore applies the inventory and starts the agent, which is what a hold is there to prevent. */
  private async requireNoHold(): Promise<void> {
    const { layout, target } = this.host;
    const held = describeHolds(readHolds(layout, await observe(this.host, [holdProbe(layout)])));
    if (held)
      throw new FleetError(`it is held: ${held}.`, `lift the hold with: hermes-fleet start --host ${target.name}`);
  }

  /** Those in Pulumi's config cannot be read without the stack, and keep the archive's value until the next apply. */
  private async requireSecrets(): Promise<void> {
    const sources = sourcesIn(this.host.target).filter((source) => !("pulumi" in source));
    const references = sources.map((secret) => ({ secret }));
    const missing = (await Secrets.resolve(references, this.host.controller)).missing();
    if (missing) throw missing;
  }

  private async replace(staging: Staging, profile?: string): Promise<{ tidy: Plan["tidy"]; kept?: string }> {
    const { host } = this;
    // The services may have changed while the archive was sent.
    const { plan } = await survey(host);
    requireNoRefusal(plan);
    const agents = agentsIn(backupsOf(host).home, profile);
    endProcesses(agents, plan, host);
    // The restored agent may have started its overdue jobs by the time of a rollback.
    plan.scripts.undoStop.push(`(${processScripts(agents, host).end}\n)`);
    await staging.makeReady();
    const transaction = await Transaction.begin(host, this.token, plan);
    const nothing = { stop: [], undrain: [], start: [], undoStop: [], undoStart: [] };
    try {
      await this.runSteps(plan.drain);
      host.progress("stopping the agent");
      await transaction.swap({ scripts: { ...plan.scripts, start: [] }, moves: [], writes: [] });
      this.notes.push(...(await stopWriters(host, profile)));

      host.progress("swapping in the restored data");
      await staging.keepLogins();
      const moves = await staging.moves();
      await transaction.swap({ scripts: nothing, moves, writes: [] });

      const { tidy } = await this.finish(transaction, await this.planOnRestoredData(plan, profile));
      return { tidy, kept: moves.find(({ to }) => to === staging.kept)?.to };
    } catch (error) {
      const { problem } = await this.rollBack(transaction, plan, error);
      const Kind = error instanceof UnreachableError ? UnreachableError : FleetError;
      throw new Kind(`${problem}\n  Whichever data is not in use is kept in ${staging.folder}.`);
    }
  }

  /** An ordinary apply's plan. It finds the services stopped, and so starts them once the declared keys are written. */
  private async planOnRestoredData(first: Plan, profile?: string): Promise<Inspection> {
    const found = await this.look();
    requireNoRefusal(found.plan);
    const staged = await this.stage(found);
    // An update that was pending happens too, and the other profiles' data is in no archive of this run.
    await this.runSteps(staged.plan.safeguards.filter(({ required }) => required || profile));
    this.migrateOlderConfigs(staged);
    first.undo.unshift(...staged.plan.undo);
    return staged;
  }

  /** The archive may be from an earlier release. */
  private migrateOlderConfigs({ plan, observed }: Inspection): void {
    const { layout, target } = this.host;
    const { current } = readReleases(layout, observed);
    if (!current || plan.changedPaths.has(layout.current)) return;
    planMigration(target.release!, layout.current, current.configSchema, undefined, { plan, observed });
  }

  protected override async readBack(): Promise<void> {
    const { plan, secrets } = await this.look();
    for (const change of plan.changes) {
      const { item, key = "" } = change;
      const declared = this.host.target.keys?.[item]?.[key];
      // What is issued needs its account's secret, and only one in Pulumi's config can be missing by now.
      const waits = isSecretRef(declared)
        ? "missing" in secrets.of(declared.secret)
        : isIssuedRef(declared) && secrets.missing();
      if (!waits) throw stillDiffers("the restore", change);
      this.notes.push(`${key} in ${item} comes from Pulumi's config, and is not up to date until the next apply`);
    }
  }
}
