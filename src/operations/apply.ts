import type { Host } from "../converge/host.js";
import { inspect, type Inspection } from "../converge/inspect.js";
import { Issued } from "../converge/issued.js";
import { withLock } from "../converge/lock.js";
import { formatManifest, manifestFormat, manifestPath, type Manifest, type Owner } from "../converge/manifest.js";
import type { Change, Plan, Step, Write } from "../converge/plan.js";
import { writeReceipt } from "../converge/receipts.js";
import { replaceFile } from "../converge/scripts.js";
import { Transaction } from "../converge/transaction.js";
import { withdrawalsFor, type Former, type Withdrawal } from "../converge/vendors.js";
import { FleetError, messageOf, UnreachableError } from "../errors.js";
import { canonical } from "../hash.js";
import { sh } from "../shell.js";
import { keepPrevious, previousPath } from "./recover/previous.js";
import { withdrawFromOurCopies, withdrawnBy } from "./secrets/copies.js";
import { requireNoDifference } from "./still-differs.js";

export interface Request {
  owner: Owner;
  /** Remove the scope, if `owner` still holds it. */
  leaving?: boolean;
  /** What was declared before, so that vendors can be told what is no longer needed. */
  formers?: Former[];
}

export interface Outcome {
  changes: Change[];
  restarts: string[];
  notes: string[];
  /** Who holds the host, since when and why. It was left alone. */
  held?: string;
  /** What was taken back from vendors. The notes say it too. */
  withdrawn?: string[];
  /** The owner that the host was taken over from. */
  formerOwner?: Owner;
}

const swapAttempts = 3;

/** Makes a host match its declaration: wholly, or, after a rollback, not at all. */
export async function apply(host: Host, request: Request): Promise<Outcome> {
  try {
    return await withLock(host, (token) => new Run(host, request, token).carryOut());
  } catch (error) {
    throw host.redacted(error);
  }
}

/** Whether the host's manifest already says what this owner would write. */
export function isRecorded({ manifests: { own }, record }: Inspection, owner: Owner): boolean {
  return canonical({ ...own, ...record, owner: keepingFleet(owner, own) }) === canonical(own ?? null);
}

/** A shallow clone does not know its fleet's identity, and must not erase it. */
function keepingFleet(owner: Owner, manifest?: Manifest): Owner {
  return owner.fleet || manifest?.owner.token !== owner.token ? owner : { ...owner, fleet: manifest.owner.fleet };
}

export class Run {
  protected readonly action: string;
  protected readonly replacesData: boolean = false;
  /** The host as this run found it, before any migration. */
  private original?: Inspection;
  private readonly issued = new Issued();
  /** From here on the host may keep the change, whatever we hear of it. */
  private confirming = false;
  /** The host has kept it. */
  isFinal = false;

  constructor(
    protected readonly host: Host,
    protected readonly request: Request,
    protected readonly token: string,
  ) {
    this.action = request.leaving ? "remove" : "apply";
  }

  async carryOut(): Promise<Outcome> {
    const found = await this.vet();
    if (found && this.leavesAlone(found)) return { changes: [], restarts: [], notes: [], held: found.held };
    const withdrawals = await this.withdrawals();
    const done = found ? await this.converge(found) : { changes: [], restarts: [], notes: [] };
    const formerOwner = found?.manifests.own?.owner;
    const outcome: Outcome =
      formerOwner && formerOwner.token !== this.request.owner.token ? { ...done, formerOwner } : done;
    await this.runSteps(withdrawals);
    const withdrawn = withdrawals.map(({ done }) => done);
    return withdrawn.length > 0 ? { ...outcome, notes: [...outcome.notes, ...withdrawn], withdrawn } : outcome;
  }

  /** Asked before anything changes, so that a server that is down leaves the host as it was. */
  private async withdrawals(): Promise<Withdrawal[]> {
    const { target, controller } = this.host;
    const { leaving, formers = [] } = this.request;
    const all = leaving ? [...formers, { name: target.name, declared: target }] : formers;
    try {
      return await withdrawalsFor(all, leaving ? {} : target, controller);
    } catch (error) {
      await this.receiptIfPossible("refused", error);
      throw error;
    }
  }

  private async converge(found: Inspection): Promise<Outcome> {
    this.original = found;
    const { changes, restarts, notes } = found.plan;
    if (changes.length === 0 && !this.request.leaving) {
      if (!isRecorded(found, this.request.owner)) await this.recordOnly(found);
      return { changes, restarts, notes };
    }

    await this.receipt("started", { changes, restarts });
    try {
      const staged = await this.stage(found);
      await this.runSteps(staged.plan.safeguards);
      const { tidy } = await this.commit(staged);
      await this.receipt("confirmed");
      await this.runSteps(tidy);
      return { changes, restarts, notes };
    } catch (error) {
      const failure = await this.revokeIssued(error);
      await this.receiptIfPossible("failed", failure);
      throw failure;
    }
  }

  /** Returns the run's error, with any failure to revoke added to it, or with word that the change stands. */
  protected async revokeIssued(error: unknown): Promise<unknown> {
    if (this.isFinal && error instanceof FleetError && !(error instanceof UnreachableError)) {
      return new FleetError(`${error.problem}\n  The change itself was confirmed before that, and stays.`, error.next);
    }
    try {
      if (!this.confirming) await this.runSteps(this.issued.revocations.splice(0));
      return error;
    } catch (failure) {
      const Kind = error instanceof UnreachableError ? UnreachableError : FleetError;
      return new Kind(`${messageOf(error)}\n  What this run was issued is left to the next: ${messageOf(failure)}`);
    }
  }

  /** Looks at the host, and refuses or declines before anything changes. */
  protected async vet(): Promise<Inspection | undefined> {
    const { owner, leaving } = this.request;
    try {
      const found = await this.lookWhenSettled();
      const { own } = found.manifests;
      if (leaving && own?.owner.token !== owner.token) return undefined;
      if (found.foreign) throw found.foreign;
      if (this.leavesAlone(found)) return found;
      const missing = found.secrets.missing();
      if (missing) throw missing;
      for (const path of found.plan.brokenFiles) await this.host.run("saving a broken file", sh`keep_copy ${path}`);
      requireNoRefusal(found.plan);
      return found;
    } catch (error) {
      await this.receiptIfPossible("refused", error);
      throw error;
    }
  }

  /** A removal goes ahead, or a stopped agent would have to be started before it could lose our secrets. */
  private leavesAlone({ held }: Inspection): boolean {
    return held !== undefined && !this.request.leaving;
  }

  protected async lookWhenSettled(): Promise<Inspection> {
    const found = await this.look();
    if (!found.changing) return found;
    this.host.progress("waiting for the host to undo an earlier change");
    await Transaction.settle(this.host);
    return this.look();
  }

  protected async stage(found: Inspection, earlier: Step[] = []): Promise<Inspection> {
    if (found.plan.stage.length === 0) return found;
    await this.runSteps(found.plan.stage);
    const done = [...earlier, ...found.plan.stage];
    const staged = await this.look();
    requireNoRefusal(staged.plan);
    const unfinished = staged.plan.stage.find((step) => done.some(({ doing }) => doing === step.doing));
    if (unfinished) throw new FleetError(`${unfinished.doing} reported success, but the host does not show it.`);
    return this.stage(staged, done);
  }

  protected async commit(staged: Inspection): Promise<Plan> {
    const { host } = this;
    const transaction = await Transaction.begin(host, this.token, staged.plan);
    try {
      await this.runSteps(staged.plan.drain);
      return await this.finish(transaction, staged);
    } catch (error) {
      throw await this.rollBack(transaction, staged.plan, error);
    }
  }

  /** From the migration to the confirmation. */
  protected async finish(transaction: Transaction, staged: Inspection): Promise<Plan> {
    const { safeguards, drain, migrate } = staged.plan;
    for (const step of migrate) {
      await transaction.remember(step.changes ?? []);
      await this.runSteps([step]);
    }
    const plan = await this.swap(
      transaction,
      safeguards.length + drain.length + migrate.length > 0 ? await this.look() : staged,
    );
    await this.runSteps(plan.confirm);
    await this.readBack();
    await this.withdrawCopies(staged);
    this.confirming = true;
    await transaction.confirm();
    this.isFinal = true;
    return plan;
  }

  protected async swap(transaction: Transaction, current: Inspection, attempt = 1): Promise<Plan> {
    const { plan } = current;
    requireNoRefusal(plan);
    this.host.progress(plan.restarts.length > 0 ? `restarting ${plan.restarts.join(", ")}` : "writing the changes");
    if (await transaction.swap({ ...plan, writes: [...plan.writes, ...this.records(current)] })) return plan;
    if (attempt === swapAttempts) throw new FleetError("a shared file kept changing while we tried to write it.");
    return this.swap(transaction, await this.look(), attempt + 1);
  }

  /** Before the confirmation, so that a run which is cut short is repeated. After it, nothing knows the old values. */
  private async withdrawCopies(staged: Inspection): Promise<void> {
    const before = this.original ?? staged;
    const withdrawn = withdrawnBy(before, staged.record);
    // A host that leaves may have copies from before any rotation that we remember.
    const all = this.request.leaving ? { ...withdrawn, isOurs: undefined } : withdrawn;
    before.plan.notes.push(...(await withdrawFromOurCopies(this.host, all)));
  }

  /** An exit code is no proof: the change counts only if the host now matches. */
  protected async readBack(): Promise<void> {
    requireNoDifference((await this.look()).plan.changes);
  }

  protected async rollBack(transaction: Transaction, plan: Plan, error: unknown): Promise<FleetError> {
    const { undo, afterUndo, undoNotes } = plan;
    const problem = messageOf(error);
    if (error instanceof UnreachableError) {
      return new UnreachableError(`${error.problem}\n  Unless the change was confirmed, the host undoes it by itself.`);
    }
    let notes = "";
    try {
      this.host.progress("rolling back");
      await transaction.abort();
      for (const note of undoNotes) notes += `\n  note: ${await note()}`;
      await this.runSteps([...undo, ...afterUndo]);
    } catch (failure) {
      return new FleetError(`${problem}\n  The rollback did not end well either: ${messageOf(failure)}${notes}`);
    }
    const serving = afterUndo.length > 0 ? ", and the previous gateway serves again" : "";
    return new FleetError(`${problem}\n  The change was rolled back${serving}.${notes}`);
  }

  /** A new name, stack or owner changes the manifest and nothing else. */
  protected async recordOnly(found: Inspection): Promise<void> {
    const writes = this.records(found).map(({ path, content }) =>
      content === undefined ? sh`rm -f ${path}` : `${replaceFile(path, content)} || exit`,
    );
    await this.receipt("confirmed", { changes: [] });
    await this.host.run("recording the owner", [sh`mkdir -p ${this.host.layout.manifests}`, ...writes].join("\n"));
  }

  /** Our own files that change with the host. What is kept for `rollback` leaves with it, and so does a hold. */
  protected records(current: Inspection): Write[] {
    const { layout, target } = this.host;
    const path = previousPath(layout, target.scope);
    const manifest = this.manifestWrite(current);
    if (!this.request.leaving) return [...keepPrevious(path, this.original ?? current, current.record), manifest];
    return [{ path }, ...(current.manifests.others.length === 0 ? [{ path: layout.hold }] : []), manifest];
  }

  protected manifestWrite({ manifests, record }: Inspection): Write {
    const { scope } = this.host.target;
    const { leaving } = this.request;
    const owner = keepingFleet(this.request.owner, manifests.own);
    const path = manifestPath(this.host.layout, scope);
    if (leaving) return { path };
    const generation = (manifests.own?.generation ?? 0) + 1;
    const content = formatManifest({ format: manifestFormat, scope, owner, generation, ...record });
    return { path, content, keepCopy: manifests.damaged };
  }

  protected look(): Promise<Inspection> {
    const { host, request, issued, replacesData } = this;
    return inspect(host, { leaving: request.leaving, vendors: true, issued, replacesData });
  }

  protected async runSteps(steps: Step[]): Promise<void> {
    for (const step of steps) {
      this.host.progress(step.doing);
      await step.run(this.host);
    }
  }

  protected receipt(outcome: "started" | "confirmed", details: Partial<Outcome> = {}): Promise<void> {
    return writeReceipt(this.host, { run: this.token, action: this.action, outcome, ...details });
  }

  /** The error that is being recorded matters more than a failure to record it. */
  protected async receiptIfPossible(outcome: "refused" | "failed", error: unknown): Promise<void> {
    if (error instanceof UnreachableError) return;
    const entry = { run: this.token, action: this.action, outcome, problem: messageOf(error) };
    await writeReceipt(this.host, entry).catch(() => undefined);
  }
}

export function requireNoRefusal({ refusals: [first, ...more] }: Plan): void {
  if (first) throw more.length > 0 ? new FleetError([first, ...more].map(messageOf).join("\n")) : first;
}
