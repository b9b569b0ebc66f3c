// Changes to single jobs in Hermes's store, and their undoing. The host's side is `templates/profiles/edit-jobs.py`.
import { placesOf, type Layout, type Planning } from "../../../src/converge/index.js";
import { canonical } from "../../../src/hash.js";
import { isMap, type Json, type JsonMap } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";
import { definitionOf, type Definition } from "./job-store.js";

/** An edit of one job. Fields that it does not name, such as the job's history, stay as they are. */
export interface JobEdit {
  set: JsonMap;
  unset: string[];
  /** What to start from if the store has no such job. Without it, none is made. */
  orAdd?: JsonMap;
  /** The edit's `next_run_at` is written only if the job's latest run is still this one. */
  lastRunAt?: Json;
}

export interface PlannedEdit {
  id: string;
  /** `null` removes the job. */
  edit: JobEdit | null;
  found?: JsonMap;
}

/** The scheduler works out a next run that is missing, unless one of these fields names a time first. */
export const editToReschedule: JobEdit = {
  set: { next_run_at: null },
  unset: ["pending_slot", "quota_hold_until", "quota_hold_cron_expr", "unreachable_retry"],
};

export function editToPause(reason: string): JobEdit {
  return {
    set: { enabled: false, state: "paused", paused_at: new Date().toISOString(), paused_reason: reason },
    unset: [],
  };
}

export function editToDefine(wanted: Definition, found?: JsonMap): JobEdit {
  const was = found && definitionOf(found);
  const changes = (field: keyof Definition): boolean => canonical(was?.[field]) !== canonical(wanted[field]);
  const schedule = wanted.schedule as { expr?: string; minutes?: number };
  const display = schedule.expr ?? `every ${schedule.minutes}m`;
  const set: JsonMap = {
    script: null,
    no_agent: false,
    ...wanted,
    schedule: { ...schedule, display },
    schedule_display: display,
    skill: (wanted.skills as string[])[0] ?? null,
    ...(isMap(found?.repeat) && changes("repeat") && { repeat: { ...found.repeat, times: null } }),
    ...(changes("enabled") && { state: wanted.enabled ? "scheduled" : "paused", paused_at: null, paused_reason: null }),
  };
  // `hermes cron edit` may record the model of that day, and a declared job follows the profile's.
  const unset = ["model_snapshot", "provider_snapshot"];
  const waitsForOldModel = Boolean(found?.quota_hold_until) && (changes("model") || changes("provider"));
  if (!changes("schedule") && !changes("enabled") && !waitsForOldModel) return { set, unset, orAdd: {} };
  return { set: { ...set, ...editToReschedule.set }, unset: [...unset, ...editToReschedule.unset], orAdd: {} };
}

/** Puts back the fields that an edit touched, or the whole of a job that it removed. */
export function undoOf({ edit, found }: Omit<PlannedEdit, "id">): JobEdit | null {
  if (!found) return null;
  if (!edit) return { set: {}, unset: [], orAdd: found };
  const touched = [...Object.keys(edit.set), ...edit.unset];
  return {
    set: Object.fromEntries(Object.entries(found).filter(([field]) => touched.includes(field))),
    unset: touched.filter((field) => !Object.hasOwn(found, field)),
    ...(touched.includes("next_run_at") && { lastRunAt: found.last_run_at ?? null }),
  };
}

/** A rollback edits the jobs back, since restoring the file would lose whatever ran or was added meanwhile. */
export function planJobEdits(
  folder: string,
  edits: PlannedEdit[],
  { plan, layout }: Pick<Planning, "plan" | "layout">,
): void {
  if (edits.length === 0) return;
  const script = (editOf: (planned: PlannedEdit) => JobEdit | null): string =>
    editJobs(layout, placesOf(folder), Object.fromEntries(edits.map((one) => [one.id, editOf(one)])));
  plan.scripts.start.push(script(({ edit }) => edit));
  plan.scripts.undoStop.push(script(undoOf));
}

/**
 * Shell that edits jobs by id, or removes those that are `null`, under Hermes's own lock. It edits the first of the
 * folders that exists. A Mac has no `flock` command, so this takes the release's Python.
 */
export function editJobs(layout: Layout, folders: string[], edits: Record<string, JobEdit | null>): string {
  const onlyRemoves = Object.values(edits).every((edit) => edit === null);
  // In a subshell, because the guard has more to undo even if this fails.
  return sh`(
    for folder in ${folders} ''; do [ ! -d "$folder" ] || break; done
    [ -n "$folder" ] || ${onlyRemoves ? ["exit", "0"] : ":"}
    cron=\${folder:-${folders[0]!}}/cron
    require_place "$cron/.jobs.lock"
    lock=$real
    require_place "$cron/jobs.json" find_real
    (enter "\${lock%/*}") || exit
    for python in ${layout.current}/image-python ${layout.current}/python python3; do
      [ ! -x "$python" ] || break
    done
    printf %s ${JSON.stringify(edits)} |
      HERMES_FLEET_FOLDERS="\${lock%/*}" "$python" -I -S -c ${templateSource("profiles/edit-jobs.py")} "$lock" "$real"
  )`;
}
