import * as z from "zod";
import type { Finding, StatusCheck } from "../../../src/converge/index.js";
import { parseJson } from "../../../src/json.js";
import { sh } from "../../../src/shell.js";
import { plural } from "../../../src/text.js";
import { archivesOfHome, listArchives } from "./archives.js";
import type { Backups, BackupTimer } from "./settings.js";

const attemptSchema = z.object({ workedAt: z.number().nullish(), problem: z.string().optional() });

/** How the timer's last try at something ended. */
type Attempt = z.infer<typeof attemptSchema>;

/** Times are in seconds, by the host's clock. */
export interface History {
  now: number;
  /** The same moment by the controller's clock. */
  ourNow?: number;
  /** When the timer was installed. Until the first good backup, the age is counted from then. */
  installedAt?: number;
  lastGoodAt?: number;
  run?: Attempt;
  shipment?: Attempt;
}

const clockSlackSeconds = 600;

const scriptsOf = ({ folder }: Backups, { program }: BackupTimer) => ({
  now: "date +%s",
  installedAt: sh`modified_at ${program}/run`,
  archives: listArchives(folder),
  run: sh`read_small ${folder}/last-run.json`,
  shipment: sh`read_small ${folder}/last-shipment.json`,
});

export const backupStatus: StatusCheck = {
  probes: ({ backups }) =>
    backups?.timer ? Object.values(scriptsOf(backups, backups.timer)).map((script) => ({ script })) : [],

  findings({ backups, services }, observed, redactor) {
    if (!backups?.timer) return [];
    const scripts = scriptsOf(backups, backups.timer);
    const archives = archivesOfHome(backups, observed);
    const history = {
      now: Number(observed.output(scripts.now)),
      ourNow: Date.now() / 1000,
      installedAt: Number(observed.output(scripts.installedAt)) || undefined,
      lastGoodAt: archives[0]?.takenAt,
      run: parseJson(attemptSchema, observed.output(scripts.run)),
      shipment: parseJson(attemptSchema, observed.output(scripts.shipment)),
    };
    // A parked host has no timer, and its data does not change.
    const timer = services ? backups.timer : { overdueSeconds: Infinity };
    return judgeBackups(timer, history).map((finding) => ({ ...finding, text: redactor.text(finding.text) }));
  },
};

export function judgeBackups(timer: Pick<BackupTimer, "overdueSeconds" | "ship">, history: History): Finding[] {
  const { now, ourNow = now, installedAt, lastGoodAt, run, shipment } = history;
  // The host's clock may be wrong now, or may have been then. The greater age is used, so no backup looks too new.
  const ageOf = (time: number): number => Math.max(now, ourNow) - time;
  const skew = Math.abs(now - ourNow);
  const judge = (topic: string, noun: string, workedAt?: number | null, problem?: string): Finding => {
    const age = ageOf(workedAt ?? installedAt ?? 0);
    const isUndated = age < -clockSlackSeconds;
    const isOverdue = isUndated || age > timer.overdueSeconds;
    const last = isUndated
      ? `the last ${noun} is dated in the future, so its age is not known`
      : `last good ${noun} ${describeAge(age)} ago`;
    const parts = [
      workedAt ? last : `no good ${noun} yet`,
      isOverdue && !isUndated && "the next is overdue",
      skew > clockSlackSeconds &&
        `the host's clock is ${describeAge(skew)} ${now > ourNow ? "ahead of" : "behind"} this machine's`,
      problem && `the timer's last try failed: ${problem}`,
    ];
    const level = isOverdue || (problem && !workedAt) ? "failing" : problem ? "warning" : "ok";
    return { topic, level, text: parts.filter(Boolean).join("; ") };
  };
  return [
    judge("backup", "backup", lastGoodAt, run?.problem),
    ...(timer.ship ? [judge("shipping", "shipment", shipment?.workedAt, shipment?.problem)] : []),
  ];
}

function describeAge(seconds: number): string {
  const minutes = Math.max(0, Math.floor(seconds / 60));
  if (minutes < 120) return plural(minutes, "minute");
  return minutes < 48 * 60 ? plural(Math.floor(minutes / 60), "hour") : plural(Math.floor(minutes / 1440), "day");
}
