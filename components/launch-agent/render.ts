import * as z from "zod";
import type { FileItem, Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { jobOf, labelOf, type Domain, type Job } from "../../src/converge/managers/launchd/job.js";
import type { PlistDict, PlistValue } from "../../src/converge/managers/launchd/syntax.js";
import { fingerprint } from "../../src/hash.js";
import { renderTemplate, templateFile } from "../../src/templates.js";
import type { Schedule, Service } from "../service/service.js";
import { oneLine } from "../spec/fields.js";

const plistValue: z.ZodType<PlistValue, PlistValue> = z.lazy(() =>
  z.union([oneLine, z.int(), z.boolean(), z.array(plistValue), z.record(oneLine, plistValue)]),
);

const reservedKeys = [
  "Label",
  "Program",
  "ProgramArguments",
  "EnvironmentVariables",
  "KeepAlive",
  "Disabled",
  "UserName",
];

export const launchdOverridesSchema = z
  .record(z.string().regex(/^[A-Za-z]+$/, "must be a key of a launchd plist"), plistValue)
  .superRefine((keys, context) => {
    const message = "is set by hermes-fleet, which supervises the job by it";
    for (const key of reservedKeys) if (key in keys) context.addIssue({ code: "custom", path: [key], message });
  })
  .describe("Keys added to the plist, or replacing our own, such as `ProcessType: Interactive`.");

/** Seconds that launchd waits for a job to stop. This is the most that the gui domain allows. */
const exitTimeOut = 60;
const openFiles = 4096;
// macOS keeps an agent off the local network, unless the job's own process is this program of Apple's.
const throughOsascript = [
  ...["/usr/bin/osascript", "-l", "JavaScript", "-e"],
  `ObjC.import("stdlib"); var s = $.system('exec "$HERMES_FLEET_LAUNCHER"'); $.exit(s % 128 ? 1 : s / 256)`,
];

export function renderLaunchAgent(service: Service, machine: Machine, domain: Domain): Items {
  const { name, command, workingDirectory, environment, schedule, launchd, watches, gateway, setting } = service;
  const job = jobOf(labelOf(name), machine);
  const behindOsascript = service.localNetwork ?? gateway !== undefined;
  const own = domain === "gui" ? agentKeys(service, job) : daemonKeys(service, job, machine);
  const keys: PlistDict = {
    Label: job.label,
    ProgramArguments: behindOsascript ? throughOsascript : [job.launcher],
    ...(schedule ? triggersOf(schedule) : { RunAtLoad: true, ThrottleInterval: gateway ? 30 : 5 }),
    ExitTimeOut: exitTimeOut,
    ...own,
    EnvironmentVariables: {
      ...own.EnvironmentVariables,
      HERMES_FLEET_DOMAIN: domain,
      HERMES_FLEET_LAUNCHER: behindOsascript ? job.launcher : undefined,
    },
    ...sorted(launchd),
  };
  return {
    files: { [job.launcher]: launcherOf(service, job, machine, domain) },
    services: {
      [job.label]: {
        manager: domain,
        path: job.plist[domain],
        definition: renderTemplate("launchd.plist", { keys }),
        state: schedule ? "waiting" : "running",
        restartOn: fingerprint({ command, workingDirectory, environment, launchd, domain }),
        watches,
        gateway,
        // A job's command is in its launcher, so what changes in a timer's plist is its schedule.
        setting: setting && schedule ? `${setting}.schedule` : setting,
      },
    },
  };
}

type DomainKeys = PlistDict & { EnvironmentVariables: PlistDict };

function agentKeys({ workingDirectory, environment, schedule, gateway }: Service, { log }: Job): DomainKeys {
  return {
    KeepAlive: schedule ? undefined : { SuccessfulExit: false },
    ...(gateway && {
      LimitLoadToSessionType: ["Aqua", "Background"],
      SoftResourceLimits: { NumberOfFiles: openFiles },
    }),
    WorkingDirectory: workingDirectory,
    StandardOutPath: log,
    StandardErrorPath: log,
    EnvironmentVariables: sorted(environment),
  };
}

/**
 * Only root can change or roll back this plist, so the operator's values stay in the launcher. That opens the log too:
 * launchd, as root, is given no path to write that the agent could turn into a link.
 */
function daemonKeys(service: Service, { launcher }: Job, { user, home }: Machine): DomainKeys {
  const { environment, schedule, gateway } = service;
  const { PATH, HERMES_HOME, HERMES_SUPERVISED_CHILD } = environment;
  return {
    UserName: user,
    KeepAlive: schedule ? undefined : { SuccessfulExit: false, PathState: { [`${launcher}.start`]: true } },
    WorkingDirectory: home,
    EnvironmentVariables: gateway ? { HERMES_HOME, HERMES_SUPERVISED_CHILD, PATH } : {},
  };
}

function triggersOf(schedule: Schedule): PlistDict {
  if ("everySeconds" in schedule) return { StartInterval: schedule.everySeconds };
  const times = schedule.at.map((at) => ({ Minute: at.minute, Hour: at.hour, Weekday: at.weekday, Day: at.day }));
  return { StartCalendarInterval: times };
}

function launcherOf(service: Service, { launcher, log }: Job, machine: Machine, domain: Domain): FileItem {
  const { command, workingDirectory, environment, schedule, gateway, launchd, watchdog } = service;
  // In a daemon's plist, this limit would become that of the whole Mac.
  const raiseLimit = gateway && domain === "system" ? ["/bin/sh", "-c", `ulimit -Sn ${openFiles}; exec "$0" "$@"`] : [];
  return templateFile("700", "launchd-launcher.pl", {
    command: [...raiseLimit, ...command],
    workingDirectory,
    environment: Object.entries({ HOME: machine.home, ...sorted(environment) }).flat(),
    role: schedule ? "timer" : gateway ? "gateway" : "service",
    domain,
    // The launcher kills the program just before launchd would kill the launcher.
    stopSeconds: Math.max((Number(launchd?.ExitTimeOut) || exitTimeOut) - 2, 1),
    fleet: layoutOf(machine).root,
    launcher,
    log,
    ...(watchdog && { watchdog }),
  });
}

function sorted<Value>(map: Record<string, Value> = {}): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)));
}
