import { replaceFile, requireNoRefusal, type Host, type Write } from "../converge/index.js";
import { commit, runSteps, type Operation } from "../converge/commit.js";
import type { Inspection } from "../converge/inspect.js";
import type { Owner } from "../converge/manifest.js";
import { describeUnproved, type Unproved } from "../converge/plan.js";
import { withRefusalReceipt, writeReceipt } from "../converge/receipts.js";
import { interruptionsIn } from "../converge/transitions.js";
import type { HostResult } from "../events.js";
import { sh } from "../shell.js";
import { requireApproved } from "./approval/of-run.js";
import { lastApplyProbe, staleRefusal } from "./approval/stale.js";
import { Convergence, isRecorded } from "./convergence.js";
import { underLock, whenSettled } from "./inspect.js";
import { requireNoDifference } from "./still-differs.js";
import { withdrawalsFor, type PreviousDeclaration } from "./withdraw.js";

export interface Request {
  owner: Owner;
  /** Remove the scope, if `owner` still owns it. */
  leaving?: boolean;
  /** A command asked for it by name, so it does not depend on how new the inventory is. */
  isAskedFor?: boolean;
  /** What was declared before, so that vendors can be told what is no longer needed. */
  formers?: PreviousDeclaration[];
  /** More of our own files to change in the same transaction. */
  writes?: Write[];
  /** One more thing that must succeed, or the change is rolled back. */
  beforeConfirm?: () => Promise<void>;
}

export interface Outcome extends Pick<HostResult, "changes" | "restarts" | "stops" | "notes" | "unproved"> {
  /** Who put a hold on the host, when and why. It was left alone. */
  held?: string;
  /** What was taken back from vendors. The notes say it too. */
  withdrawn?: string[];
  /** The owner that the host was taken over from. */
  formerOwner?: Owner;
}

const nothingDone = (): Outcome => ({ changes: [], restarts: [], stops: [], notes: [] });

/** Makes a host match its declaration: wholly, or, after a rollback, not at all. */
export async function apply(host: Host, request: Request): Promise<Outcome> {
  return underLock(host, (run) => applyUnderLock(host, run, request));
}

export async function applyUnderLock(host: Host, run: string, request: Request): Promise<Outcome> {
  const { owner, leaving, formers = [] } = request;
  const { target, controller } = host;
  const receipt = { run, action: leaving ? "remove" : "apply" };
  const convergence = new Convergence(host, request);
  const found = await withRefusalReceipt(host, receipt, () => preflight(host, request, convergence));
  // A removal goes ahead, or a stopped agent would have to be started before it could lose our secrets.
  if (found?.held !== undefined && !leaving) return { ...nothingDone(), held: found.held };

  // Vendors are asked before anything changes, so that a server that is down leaves the host as it was.
  const previous = leaving ? [...formers, { name: target.name, declared: target }] : formers;
  const withdrawals = await withRefusalReceipt(host, receipt, () =>
    withdrawalsFor(previous, leaving ? {} : target, controller),
  );
  const outcome = found ? await converge(host, receipt, request, convergence, found) : nothingDone();
  const formerOwner = found?.manifests.own?.owner;
  if (formerOwner && formerOwner.token !== owner.token) outcome.formerOwner = formerOwner;
  await runSteps(host, withdrawals);
  const withdrawn = withdrawals.map(({ done }) => done);
  return withdrawn.length > 0 ? { ...outcome, notes: [...outcome.notes, ...withdrawn], withdrawn } : outcome;
}

/** Looks at the host, and refuses before anything changes. Undefined if there is nothing of this owner's to remove. */
async function preflight(
  host: Host,
  { owner, leaving, isAskedFor }: Request,
  convergence: Convergence,
): Promise<Inspection | undefined> {
  const found = await whenSettled(host, () => convergence.look([lastApplyProbe(host.target)]));
  if (leaving && found.manifests.own?.owner.token !== owner.token) return undefined;
  if (found.ownerError) throw found.ownerError;
  if (found.held !== undefined && !leaving) return found;
  found.secrets.requireAll();
  if (leaving || found.plan.changes.length > 0) {
    const stale = !isAskedFor && (await staleRefusal(host, found));
    if (stale) throw stale;
    if (!leaving) requireApproved({ ...found, target: host.target, redactor: host.redactor });
  }
  for (const path of found.plan.brokenFiles) await host.run("saving a broken file", sh`keep_copy ${path}`);
  requireNoRefusal(found.plan);
  return found;
}

async function converge(
  host: Host,
  receipt: Operation["receipt"],
  { owner, leaving, beforeConfirm }: Request,
  convergence: Convergence,
  found: Inspection,
): Promise<Outcome> {
  const plan = convergence.planFrom(found);
  let unproved: Unproved[] = [];
  if (plan.changes.length > 0 || leaving) {
    unproved = await commit(host, {
      receipt,
      plan,
      issued: convergence.issued,
      replan: async () => convergence.planFrom(await convergence.look()),
      async beforeConfirm() {
        // An exit code is no proof: the change counts only if the host now matches.
        requireNoDifference((await convergence.look()).plan.changes);
        await beforeConfirm?.();
        await convergence.withdrawCopies();
      },
    });
  } else if (!isRecorded(found, owner)) {
    // A new name, stack or owner, or a change that someone has already made by hand, changes only our records.
    const writes = convergence
      .records(found)
      .map(({ path, content }) =>
        content === undefined ? sh`rm -f ${path}` : `${replaceFile(path, content)} || exit`,
      );
    await convergence.withdrawCopies();
    await writeReceipt(host, { ...receipt, outcome: "confirmed", changes: [] });
    await host.run("recording the owner", [sh`mkdir -p ${host.layout.manifests}`, ...writes].join("\n"));
  }
  const notes = [...plan.notes, ...convergence.notes, ...unproved.map(describeUnproved)];
  return {
    changes: [...plan.changes],
    ...interruptionsIn(plan.transitions),
    notes,
    ...(unproved.length > 0 && { unproved }),
  };
}
