import * as z from "zod";
import type { Items } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { fingerprint } from "../../src/hash.js";
import { renderService } from "../service/render.js";
import { longestGapSeconds, scheduleForms, scheduleSchema, timesOf } from "../service/schedule-text.js";
import { machineOf, type Account } from "../spec/account.js";
import type { HostSpec, Parsed, Place } from "../spec/feature.js";
import { duration, expand, hostPath, isWithin, oneLine, seconds } from "../spec/fields.js";
import { under, type Refuse } from "../spec/refuse.js";
import { programFiles } from "./host/program.js";
import { defaultKeep, type Backups } from "./host/settings.js";

export const timerShape = {
  schedule: scheduleSchema
    .default("03:00")
    .describe(
      'When, in the host\'s local time: "03:00", "*:15", "Mon-Fri 03:00", "day 1 03:00", "every 6h", or a list.',
    ),
  keep: z
    .int()
    .min(1, "must be 1 or more")
    .default(defaultKeep)
    .describe("How many scheduled archives stay on the host."),
  folder: hostPath.optional().describe("Where archives go, when not in `~/.hermes-fleet/backups`."),
  exclude: z
    .array(oneLine.regex(/^(?!~?\/)./, "must be a path within the Hermes home, such as workspace/downloads"))
    .default([])
    .describe("Paths within the Hermes home to leave out. `*` matches anything, `/` included."),
  overdueAfter: duration
    .optional()
    .describe("The age at which `status` fails. By default the schedule's longest gap, a quarter more, and an hour."),
  ship: z
    .array(oneLine)
    .refine((words) => words.some((word) => word.includes("{archive}")), "must say with {archive} where the path goes")
    .optional()
    .describe(
      'Run on the host after each scheduled backup, with no shell: `[rclone, copy, "{archive}", "b2:agents"]`.',
    ),
  recipients: z
    .array(z.string().regex(/^age1[a-z0-9]{58,}$/, "must be an age public key, which starts with age1"))
    .default([])
    .describe("Copies that are shipped or fetched are encrypted for these keys. Shipping needs `age` on the host."),
};

type TimerSpec = Parsed<typeof timerShape>;
type WithFolder = TimerSpec & { folder: string };

const never = "never";

export const backupsShape = {
  backups: z
    .strictObject({
      ...timerShape,
      schedule: z
        .union([z.literal(never), timerShape.schedule.unwrap()], { error: scheduleForms })
        .default("03:00")
        .describe(`${timerShape.schedule.description} With "never" there is no timer.`),
    })
    .optional()
    .describe("Verified backups of the whole Hermes home, taken by a timer on the host."),
};

export function checkBackups(spec: HostSpec, refuse: Refuse): void {
  if (spec.backups) checkFolder(spec, spec.hermes.home, spec.backups.folder, under(refuse, "backups"));
  if (spec.backups?.schedule === never && spec.backups.ship) {
    refuse(["backups", "ship"], "runs only after a scheduled backup; set a schedule, or set this to null");
  }
}

export function checkFolder(account: Account, hermesHome: string, folder: string | undefined, refuse: Refuse): void {
  const { home } = machineOf(account);
  if (!folder || !isWithin(expand(folder, home), expand(hermesHome, home))) return;
  refuse(["folder"], "must be outside the Hermes home, or the archives would be lost with it");
}

export function backups(spec: HostSpec, place: Place): Items {
  const declared = { keep: defaultKeep, exclude: [], ...spec.backups };
  const folder = spec.backups?.folder ?? `${layoutOf(place.machine).root}/backups`;
  if (spec.backups && spec.backups.schedule !== never)
    return renderBackup("backup", { ...spec.backups, folder }, place, "backups");
  return { backups: settingsOf({ ...declared, folder }, place) };
}

function settingsOf(spec: Pick<WithFolder, "keep" | "exclude" | "folder">, { machine, hermesHome }: Place): Backups {
  return {
    home: hermesHome,
    folder: expand(spec.folder, machine.home),
    keep: spec.keep,
    exclude: spec.exclude.map((pattern) => pattern.replace(/^\.\/|\/+$/g, "")),
  };
}

/** A timer called `name`, and the program that it runs. */
export function renderBackup(name: string, spec: WithFolder, place: Place, setting?: string): Items {
  const { machine } = place;
  const at = timesOf(spec.schedule);
  const program = `${layoutOf(machine).root}/programs/${name}`;
  const timer = {
    program,
    fingerprint: "",
    overdueSeconds: spec.overdueAfter ? seconds(spec.overdueAfter) : longestGapSeconds(at) * 1.25 + 3600,
    ship: spec.ship?.map((word) => (word.startsWith("~/") ? `${machine.home}${word.slice(1)}` : word)),
    ...(spec.ship && spec.recipients.length > 0 && { recipients: spec.recipients }),
  };
  const backups = { ...settingsOf(spec, place), timer };
  timer.fingerprint = fingerprint(programFiles(backups, machine));
  const service = {
    name,
    description: "Hermes Agent backup",
    command: ["/bin/sh", `${program}/run`],
    workingDirectory: machine.home,
    environment: {
      HOME: machine.home,
      // The timer is not confined, so the folders that the agent may be able to write come last.
      PATH: `/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin:/opt/homebrew/bin:${machine.home}/.local/bin`,
    },
    schedule: { at },
    localNetwork: spec.ship !== undefined,
    setting,
  };
  return { backups, ...renderService(service, place) };
}
