// Hermes stores each job's next run as an instant, and keeps it when the settings that it came from change.
import { posix } from "node:path";
import { ownerOf, PlanPart, probesWherever, sharedValue, whereNow } from "../../../src/converge/index.js";
import type { Change, Host, Observed, Probe } from "../../../src/converge/index.js";
import { hermesHomeOf } from "../../../src/hermes/profile-folders.js";
import { isMap, type JsonMap } from "../../../src/json.js";
import { editToReschedule, planJobEdits, type PlannedEdit } from "./job-edits.js";
import { jobsIn, storePath, storeProbe } from "./job-store.js";
import { planModelChange, type JobsContext } from "./model-change.js";

export const timezoneVariables = ["HERMES_TIMEZONE", "TZ"];

interface NextRunChange extends Change {
  reschedules?: true;
}

export const movesNextRun = ({ reschedules }: NextRunChange): boolean => reschedules === true;

export function nextRunProbes(folder: string): Probe[] {
  return probesWherever(folder, (place) => [storeProbe(place), { file: `${place}/config.yaml` }]);
}

/** Makes Hermes recompute the next run of each job in the folder that the planned changes of keys affect. */
export function planNextRuns(folder: string, variablesChange: boolean, context: JobsContext): void {
  const { plan, earlier, observed, redactor } = context;
  const place = whereNow(folder, observed);
  const zone = variablesChange ? "pending" : zoneChange(folder, place, context)?.cause;
  const isModelKey = (key: string): boolean => /^(model|fallback_providers)(\.|$)/.test(key);
  const model = changeOf(`${place}/config.yaml`, isModelKey, earlier)?.cause;
  const edits: PlannedEdit[] = [];
  for (const job of zone || model ? (jobsIn(place, observed) ?? []) : []) {
    // After a provider's quota runs out, the next run is the time at which that provider will answer again.
    const [byZone, byModel] = [followsClock(job) && zone, Boolean(job.quota_hold_until) && model];
    const cause = byZone || byModel;
    if (!cause || job.enabled === false || typeof job.id !== "string") continue;
    const change: NextRunChange = {
      kind: "job",
      item: storePath(place),
      ...ownerOf(folder),
      key: `${redactor.text(typeof job.name === "string" ? job.name : job.id)}.next_run_at`,
      action: "change",
      cause,
      declared: `worked out again for the new ${byZone ? "time zone" : "model"}`,
      observed: redactor.value("next_run_at", job.next_run_at ?? null),
      reschedules: true,
    };
    plan.changes.push(change);
    edits.push({ id: job.id, edit: editToReschedule, found: job });
  }
  planJobEdits(folder, edits, context);
}

/** Updates jobs for a plan that changes keys outside an apply. `files` are all the files that have keys of ours. */
export async function followKeys(host: Host, files: string[], plan: PlanPart, observed: Observed): Promise<void> {
  const folders = [...new Set(files.map((file) => posix.dirname(file)))];
  await observed.add(host, folders.flatMap(nextRunProbes));
  const { layout, redactor } = host;
  const context = { plan, earlier: plan, observed, layout, redactor };
  for (const folder of folders) {
    planModelChange(folder, context);
    planNextRuns(folder, false, context);
  }
}

const followsClock = ({ schedule }: JsonMap): boolean => isMap(schedule) && schedule.kind === "cron";

function changeOf(
  path: string,
  matches: (key: string) => boolean,
  { changes }: JobsContext["earlier"],
): Change | undefined {
  return changes.find(({ kind, item, key = "" }) => kind === "keys" && item === path && matches(key));
}

function zoneChange(folder: string, place: string, { earlier, observed }: JobsContext): Change | undefined {
  const isZone = (key: string): boolean => timezoneVariables.includes(key) || zoneNames(key, folder, observed);
  return (
    changeOf(`${place}/config.yaml`, (key) => key === "timezone", earlier) ??
    changeOf(`${place}/.env`, isZone, earlier) ??
    // A shared gateway is one process, whose local time is that of the default profile.
    changeOf(`${hermesHomeOf(folder)}/.env`, (key) => key === "TZ", earlier)
  );
}

/** Whether the config's `timezone` is filled in from this variable. */
function zoneNames(variable: string, folder: string, observed: Observed): boolean {
  const zone = sharedValue(`${folder}/config.yaml`, "timezone", observed);
  return typeof zone === "string" && [`\${${variable}}`, `\${env:${variable}}`].some((one) => zone.includes(one));
}
