// Each scheduled job's last result and lateness, from Hermes's own store.
import { spanText } from "../../../src/converge/clock.js";
import type { Json, JsonMap } from "../../../src/json.js";
import { idOf, storePath } from "../../profiles/host/job-store.js";
import type { Concern, JobStatus } from "../agent-status.js";
import { causeOf } from "./model-health.js";
import { isChangedSince, ofRelease, type Matcher, type PastRun } from "./past-changes.js";

/** What runs a profile's jobs: its gateway, or our runner where the release's gateway does not. */
export interface Scheduler {
  /** Since when it has been able to run jobs: its start, or the machine's last wake. */
  activeSince: number;
  /** How long a machine that does not say when it woke has slept in all. */
  sleptSeconds?: number;
  /** Our runner starts no job of a profile while another is in flight. */
  isBusy?: boolean;
  isDown?: boolean;
}

export interface JobEvidence {
  folder: string;
  now: number;
  /** Without one, jobs are not expected to run, and none is late. */
  scheduler?: Scheduler;
  runs: () => PastRun[];
  ofItsModel: Matcher;
}

/** A scheduler looks for due jobs once a minute. */
const graceSeconds = 5 * 60;

/** `declared` says of each declared job whether it is enabled. Jobs that were made on the host raise no concern. */
export function judgeJobs(
  stored: JsonMap[],
  declared: Record<string, boolean>,
  evidence: JobEvidence,
): [JobStatus[], Concern[]] {
  const names = new Map(Object.keys(declared).map((name) => [idOf(name), name]));
  const absent = [...names.keys()].filter((id) => !stored.some((job) => job.id === id));
  const concerns: Concern[] = [];
  const jobs = [...stored, ...absent.map((id): JsonMap => ({ id }))].map((job): JobStatus => {
    const name = names.get(textOf(job.id));
    const { state, error, level }: Verdict = absent.includes(textOf(job.id))
      ? { state: "unknown", level: "warning", error: "is not on the host; apply to add it" }
      : judgeJob(job, name, evidence);
    if (name !== undefined && declared[name] && level) {
      concerns.push({ topic: "job", level, text: `job ${name} ${error ?? "is paused on the host"}` });
    }
    const [lastRunAt, nextRunAt] = [isoOf(job.last_run_at), state === "paused" ? undefined : isoOf(job.next_run_at)];
    return { name: name ?? nameOf(job), declared: name !== undefined, state, lastRunAt, nextRunAt, error };
  });
  return [jobs, concerns];
}

type Verdict = Pick<JobStatus, "state" | "error"> & { level?: Concern["level"] };

function judgeJob(job: JsonMap, name: string | undefined, evidence: JobEvidence): Verdict {
  if (job.enabled === false || job.paused_at || job.state === "paused") return { state: "paused", level: "warning" };
  const [result, lateness] = [lastResult(job, name, evidence), latenessOf(job, evidence)];
  return result.level === "failing" ? result : (lateness ?? result);
}

function lastResult(job: JsonMap, name: string | undefined, { folder, now, runs, ofItsModel }: JobEvidence): Verdict {
  if (job.state === "error")
    return { state: "failed", level: "failing", error: "has no next run that Hermes can work out" };
  if (!job.last_status) return { state: "never-run" };
  const hasRun = ["ok", "delivery_queued", "delivery_failed"].includes(textOf(job.last_status));
  if (hasRun && !job.last_delivery_error) return { state: "ok" };

  const at = secondsOf(job.last_run_at);
  const said = textOf(job.last_error);
  const byModel = hasRun ? undefined : modelCauseIn(said);
  const cause = hasRun ? "its result could not be delivered" : (byModel ?? otherCauseIn(said));
  const error = `failed${at ? ` ${spanText(now - at)} ago` : ""}: ${cause}`;
  if (/^(Gateway shutdown|Interrupted by (gateway )?shutdown)/.test(said))
    return { state: "failed", level: "warning", error };

  const mayMend: Matcher = (change) => {
    const { item, key = "" } = change;
    if (item === storePath(folder)) return key.startsWith(`${name}.`) && key !== `${name}.next_run_at`;
    if (ofRelease(change) || ofItsModel(change)) return true;
    const parts = [".env", "skills/", "plugins/", `scripts/hermes-fleet/${name}/`];
    return !byModel && parts.some((part) => item.startsWith(`${folder}/${part}`));
  };
  if (name === undefined || !isChangedSince(at, runs(), mayMend)) return { state: "failed", level: "failing", error };
  return {
    state: "unknown",
    level: "unknown",
    error: `${error}; it has not run since the apply that may have mended that`,
  };
}

function modelCauseIn(error: string): string | undefined {
  if (error.startsWith("Script ")) return undefined;
  const code = Number(/(?:HTTP|Error code:) ([45]\d\d)\b/.exec(error)?.[1]);
  if (code || /Connection error|Request timed out/.test(error)) return causeOf({ kind: "unanswered", code });
  return /API key|credential|provider configured/i.test(error) ? causeOf({ kind: "no-credential" }) : undefined;
}

/** Only the opening words of errors that Hermes itself words. The rest may quote the job's prompt or its output. */
function otherCauseIn(error: string): string {
  const known =
    /^(Script (exited with code -?\d+|timed out|not found|execution failed)|Agent completed but produced empty response|Gateway shutdown|Interrupted by (gateway )?shutdown|\w{1,40}Error(?=:))/;
  return known.exec(error)?.[0] ?? "see its last_error in cron/jobs.json on the host";
}

function latenessOf(job: JsonMap, { now, scheduler }: JobEvidence): Verdict | undefined {
  if (!scheduler) return undefined;
  const { activeSince, sleptSeconds = 0, isBusy, isDown } = scheduler;
  if (isDown) return { state: "late", level: "failing", error: "cannot run, because the service that runs it is down" };
  const due = secondsOf(job.next_run_at);
  const overdue = now - Math.max(due, activeSince) - graceSeconds;
  if (!(overdue > 0)) return undefined;
  const error = `was due ${spanText(now - due)} ago`;
  if (isBusy || job.fire_claim)
    return { state: "late", level: "warning", error: `${error}, and waits for a run in flight` };
  if (overdue > sleptSeconds) return { state: "late", level: "failing", error: `${error}, and has not started` };
  return { state: "unknown", level: "unknown", error: `${error}, but the machine may only just have woken` };
}

/** Hermes names a job that was given no name after the start of its prompt. */
function nameOf({ id, name, prompt }: JsonMap): string {
  return textOf(prompt).trim().startsWith(textOf(name)) ? textOf(id) : textOf(name);
}

const textOf = (value?: Json): string => (typeof value === "string" ? value : "");
const secondsOf = (time?: Json): number => Date.parse(textOf(time)) / 1000;
const isoOf = (time?: Json): string | undefined => (secondsOf(time) ? new Date(textOf(time)).toISOString() : undefined);
