import { execFile } from "node:child_process";
import { hostname, userInfo } from "node:os";
import { promisify } from "node:util";
import { memoized } from "../cache.js";
import { messageOf, UnreachableError } from "../errors.js";
import { packageVersion } from "../package.js";
import { sh } from "../shell.js";
import type { Change } from "./change.js";
import type { Host, Override } from "./host.js";
import type { Unproved } from "./plan.js";

/** One line of the host's `receipts.jsonl`. A run's lines share its `run`; the guard adds `undone` by itself. */
export interface Receipt {
  format: 1;
  run: string;
  at: string;
  outcome: "started" | "confirmed" | "refused" | "failed" | "undone";
  action?: string;
  by?: string;
  /** The fleet repository's commit, ending in `-dirty` if it had uncommitted changes. */
  commit?: string;
  committedAt?: string;
  toolkit?: string;
  host?: string;
  scope?: string;
  /** Changes are recorded by name, never by value. The exception is a release, which has `from` and `to`. */
  changes?: (Pick<Change, "kind" | "item" | "key" | "action" | "cause"> & { from?: string; to?: string })[];
  restarts?: string[];
  stops?: string[];
  /** The safeguards that the operator switched off. */
  overrides?: Override[];
  /** The one profile that a `stop`, `start`, `restart` or `rollback` was for. */
  profile?: string;
  unproved?: Unproved[];
  reason?: string;
  problem?: string;
}

export type Entry = Pick<
  Receipt,
  "run" | "outcome" | "action" | "restarts" | "stops" | "profile" | "unproved" | "reason" | "problem"
> & { changes?: readonly Change[] };

/** What a run's receipts have in common. */
type Run = Omit<Entry, "outcome">;

/** At this size, some thousands of runs, the log is rotated and the one before it is dropped. */
const mostBytes = 2 * 1024 * 1024;

export function operator(): string {
  return `${userInfo().username}@${hostname()}`;
}

const commitOf = memoized(async (root: string): Promise<Pick<Receipt, "commit" | "committedAt">> => {
  // A project need not be in git.
  const git = async (...args: string[]): Promise<string | undefined> =>
    (await promisify(execFile)("git", args, { cwd: root }).catch(() => undefined))?.stdout.trim();
  const commit = await git("describe", "--always", "--dirty", "--abbrev=40", "--exclude=*");
  return { commit, committedAt: commit && (await git("show", "--no-patch", "--no-show-signature", "--format=%cI")) };
});

/** Appends a receipt. It throws if the line cannot be written, so that no change goes unrecorded. */
export async function writeReceipt(host: Host, entry: Entry): Promise<void> {
  await host.run("writing a receipt", await receiptScript(host, entry), { keepsShell: true });
}

/** Never throws, so that a failure to write the receipt does not hide the error that it records. */
export async function recordFailure(host: Host, entry: Entry, error: unknown): Promise<void> {
  if (error instanceof UnreachableError) return;
  await writeReceipt(host, { ...entry, problem: messageOf(error) }).catch(() => undefined);
}

/** Runs checks that change nothing, and records a refusal if one throws. */
export function withRefusalReceipt<T>(host: Host, entry: Run, checks: () => Promise<T>): Promise<T> {
  return recordingFailure(host, { ...entry, outcome: "refused" }, checks);
}

/** Records the start and the end of work that no guard can undo, such as an erasure. */
export async function withReceipts(host: Host, entry: Run, work: () => Promise<unknown>): Promise<void> {
  const ending = { ...entry, changes: undefined };
  await writeReceipt(host, { ...entry, outcome: "started" });
  await recordingFailure(host, { ...ending, outcome: "failed" }, work);
  await writeReceipt(host, { ...ending, outcome: "confirmed" });
}

async function recordingFailure<T>(host: Host, entry: Entry, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await recordFailure(host, entry, error);
    throw error;
  }
}

export async function receiptScript(host: Host, { changes, problem, ...entry }: Entry): Promise<string> {
  const { overrides } = host.controller;
  const receipt: Receipt = {
    format: 1,
    at: new Date().toISOString(),
    ...entry,
    by: operator(),
    ...(await commitOf(host.controller.root)),
    toolkit: packageVersion,
    host: host.target.name,
    scope: host.target.scope,
    changes: changes?.map(summaryOf),
    overrides: overrides?.length ? overrides : undefined,
    problem: problem && host.redactor.text(problem),
  };
  const { receipts, earlierReceipts } = host.layout;
  const append = sh`[ ! -p ${receipts} ] || fail ${`${receipts} is not a file`}\nprintf '%s\\n' ${JSON.stringify(receipt)} >>${receipts}`;
  // The file is rotated only when a run begins, so that a run's lines stay in one file.
  const rotate = sh`[ -z "$(find ${receipts} -size +${mostBytes}c 2>/dev/null)" ] || mv -f ${receipts} ${earlierReceipts}`;
  return ["started", "refused"].includes(entry.outcome) ? `${rotate}\n${append}` : append;
}

function summaryOf({ kind, item, key, action, cause, observed, declared }: Change): NonNullable<Receipt["changes"]>[0] {
  const [from, to] = [observed, declared].map((value) =>
    kind === "release" && typeof value === "string" ? value : undefined,
  );
  return { kind, item, key, action, cause, from, to };
}
