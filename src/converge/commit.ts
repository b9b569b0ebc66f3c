// The one sequence by which a host changes: receipt, stage, guard, swap, verify, confirm; or roll back.
import { FleetError, messageOf, UnreachableError, withDetail } from "../errors.js";
import type { Host } from "./host.js";
import type { Issued } from "./issued.js";
import { joinPlans, PlanPart, requireNoRefusal, type Plan, type Step, type Unproved } from "./plan.js";
import { recordFailure, writeReceipt, type Entry } from "./receipts.js";
import { Transaction } from "./transaction.js";
import { interruptionsIn } from "./transitions.js";

export interface Operation {
  /** The receipt's `run` is the token of the host's lock, which the caller must already have. */
  receipt: Omit<Entry, "outcome">;
  plan: Plan;
  /** Plans again, after steps that change what a plan would find. Without it, `plan` must stage nothing. */
  replan?: () => Promise<Plan>;
  /** Progress text for the swap. */
  doing?: string;
  /** Runs while the plan's services are down. The host is then planned again, and that plan starts them. */
  whileDown?: (transaction: Transaction) => Promise<void>;
  /** Runs just before the confirmation. If it throws, the change is rolled back. */
  beforeConfirm?: () => Promise<void>;
  /** Secrets that the steps have had issued. They are revoked if the change is undone. */
  issued?: Issued;
  /** Skips the backup, because the operation keeps the host's data in another way. */
  needsNoBackup?: boolean;
}

/** A step failed after the change was confirmed. The change is not rolled back. */
export class AfterConfirmError extends FleetError {}

const swapAttempts = 3;

/** Carries out a plan: wholly, or, after a rollback, not at all. */
export async function commit(host: Host, operation: Operation): Promise<Unproved[]> {
  const { receipt, plan } = operation;
  const entry = { changes: plan.changes, ...interruptionsIn(plan.transitions), ...receipt };
  const { run, action } = entry;
  await writeReceipt(host, { ...entry, outcome: "started" });
  const attempt = new Attempt(host, operation);
  try {
    const { steps } = await attempt.carryOut();
    await runSteps(host, steps.afterConfirm);
    const { unproved } = attempt;
    await writeReceipt(host, { run, action, outcome: "confirmed", ...(unproved.length > 0 && { unproved }) });
    await runSteps(host, steps.tidy);
    return unproved;
  } catch (error) {
    const failure = await attempt.explain(error);
    await recordFailure(host, { run, action, outcome: "failed" }, failure);
    throw failure;
  }
}

export async function runSteps(host: Host, steps: readonly Step[]): Promise<Unproved[]> {
  const unproved: Unproved[] = [];
  for (const step of steps) {
    host.progress(step.doing);
    const found = await step.run(host);
    if (Array.isArray(found)) unproved.push(...found);
  }
  return unproved;
}

/** Runs the staging steps until a new plan has none. A new plan may stage more, which is how a step waits for another. */
export async function stage(host: Host, plan: Plan, replan: () => Promise<Plan>, made: string[] = []): Promise<Plan> {
  requireNoRefusal(plan);
  const steps = [...plan.steps.prepare, ...plan.steps.stage];
  const unfinished = steps.find(({ makes }) => made.includes(makes));
  if (unfinished) throw new FleetError(`${unfinished.doing} reported success, but the host does not show it.`);
  if (steps.length === 0) return plan;
  await runSteps(host, steps);
  return stage(host, await replan(), replan, [...made, ...steps.map(({ makes }) => makes)]);
}

class Attempt {
  unproved: Unproved[] = [];
  /** From `confirming` on, the host may keep the change even if we get an error. */
  private state: "open" | "confirming" | "final" = "open";
  /** The plans whose steps have run, latest first. */
  private readonly begun: Plan[] = [];

  constructor(
    private readonly host: Host,
    private readonly operation: Operation,
  ) {}

  /** Returns the plan that was swapped in. */
  async carryOut(): Promise<Plan> {
    const { host, operation } = this;
    let plan = await this.prepare(operation.plan);
    const transaction = await Transaction.begin(host, operation.receipt.run, plan);
    const { guarded } = transaction;
    try {
      if (!host.controller.overrides?.includes("drain")) await runSteps(guarded, plan.steps.drain);
      await runSteps(guarded, plan.steps.beforeSwap);
      if (operation.whileDown) plan = await this.takeDown(transaction, plan, operation.whileDown);
      if (plan.migratedFiles.length > 0) await transaction.remember(plan.migratedFiles);
      await runSteps(guarded, plan.steps.migrate);
      const { checks, backup, drain, beforeSwap, migrate } = plan.steps;
      const isOutdated = [checks, backup, drain, beforeSwap, migrate].some(({ length }) => length > 0);
      plan = await this.swap(transaction, isOutdated ? await this.replan() : plan);
      this.unproved = await runSteps(guarded, plan.steps.afterSwap);
      this.unproved.push(...(await runSteps(host, [...plan.steps.health, ...plan.steps.verify])));
      await operation.beforeConfirm?.();
      this.state = "confirming";
      await transaction.confirm();
      this.state = "final";
      return plan;
    } catch (error) {
      throw await this.rollBack(transaction, error);
    }
  }

  /** Revokes the secrets that were issued for a change that is undone, and returns the error to report. */
  async explain(error: unknown): Promise<unknown> {
    if (this.state === "final" && error instanceof FleetError && !(error instanceof UnreachableError)) {
      const stays = "The change itself was confirmed before that, and stays.";
      return new AfterConfirmError(`${error.problem}\n  ${stays}`, error.next);
    }
    try {
      if (this.state === "open") await runSteps(this.host, this.operation.issued?.revocations.splice(0) ?? []);
      return error;
    } catch (failure) {
      const left = "A token issued for this run could not be revoked, so the next run will do it";
      return withDetail(error, `${left}: ${messageOf(failure)}`);
    }
  }

  private readonly replan = async (): Promise<Plan> => (await this.operation.replan?.()) ?? this.operation.plan;

  private async prepare(first: Plan): Promise<Plan> {
    const { host, operation } = this;
    const plan = await stage(host, first, this.replan);
    const skipsBackup = operation.needsNoBackup || host.controller.overrides?.includes("backup");
    await runSteps(host, [...plan.steps.checks, ...plan.steps.backup.slice(0, skipsBackup ? 0 : 1)]);
    this.begun.unshift(plan);
    return plan;
  }

  private async takeDown(
    transaction: Transaction,
    plan: Plan,
    work: NonNullable<Operation["whileDown"]>,
  ): Promise<Plan> {
    this.host.progress("stopping the agent");
    await transaction.swap({ ...new PlanPart(), scripts: { ...plan.scripts, start: [] } });
    await work(transaction);
    return this.prepare(await this.replan());
  }

  private async swap(transaction: Transaction, plan: Plan, attempt = 1): Promise<Plan> {
    const { doing, replan } = this.operation;
    const { restarts } = interruptionsIn(plan.transitions);
    requireNoRefusal(plan);
    this.host.progress(doing ?? (restarts.length > 0 ? `restarting ${restarts.join(", ")}` : "writing the changes"));
    if (await transaction.swap(plan)) return plan;
    if (!replan) throw new FleetError("a shared file was edited meanwhile; try again.");
    if (attempt === swapAttempts) throw new FleetError("a shared file kept changing while we tried to write it.");
    return this.swap(transaction, await replan(), attempt + 1);
  }

  private async rollBack(transaction: Transaction, error: unknown): Promise<FleetError> {
    const { host } = this;
    if (error instanceof UnreachableError) {
      return new UnreachableError(`${error.problem}\n  Unless the change was confirmed, the host undoes it by itself.`);
    }
    const { steps, undoNotes } = joinPlans(...this.begun);
    let notes = "";
    try {
      host.progress("rolling back");
      await transaction.abort();
      for (const note of undoNotes) notes += `\n  note: ${await note(host)}`;
      await runSteps(host, [...steps.undo, ...steps.afterUndo]);
    } catch (failure) {
      return withDetail(error, `The rollback did not end well either: ${messageOf(failure)}${notes}`);
    }
    const serving = steps.afterUndo.length > 0 ? ", and the previous gateway serves again" : "";
    return withDetail(error, `The change was rolled back${serving}.${notes}`);
  }
}
