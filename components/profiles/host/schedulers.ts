import * as z from "zod";
import { planEach, whereNow, type Kind } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { storePath } from "./job-store.js";
import { planModelChange } from "./model-change.js";
import { nextRunProbes, planNextRuns } from "./next-runs.js";

/** The settings, besides the profile's keys, that affect all of its jobs. */
export interface Scheduler {
  /** A job made on the host goes on running when the profile's model changes. */
  followsModel?: true;
  /** A fingerprint of the time zone variables of the process that runs the jobs, if it has any. */
  timezone?: string;
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    /** Every profile's folder is listed, because its settings bear on the jobs made on the host too. */
    schedulers?: Record<string, Scheduler>;
  }
}

/** What a change of settings does to a profile's jobs, declared or not. The manifest records each `timezone`. */
export const schedulers: Kind<Record<string, Scheduler>, Record<string, string>> = {
  section: "schedulers",
  applied: z.record(z.string(), z.string()),

  probes: (declared = {}) => Object.keys(declared).flatMap(nextRunProbes),

  plan(declared = {}, applied = {}, planning) {
    return planEach(Object.keys(declared), (folder) => {
      const { followsModel, timezone } = declared[folder]!;
      const place = whereNow(folder, planning.observed);
      const store = planning.observed.fileOrProblem(storePath(place));
      if (store instanceof FleetError) planning.plan.notes.push(`scheduled jobs were not read: ${store.problem}`);
      if (!followsModel) planModelChange(folder, planning);
      planNextRuns(folder, timezone !== applied[folder], planning);
      return timezone;
    });
  },
};
