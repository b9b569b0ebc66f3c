import * as z from "zod";
import type { FileItem, Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { jobOf, labelOf, type Domain, type Job } from "../../src/converge/managers/launchd/job.js";
import type { PlistDict, PlistValue } from "../../src/converge/managers/launchd/syntax.js";
import { fingerprint } from "../../src/hash.js";
import { renderTemplate, templateFile } from "../../src/templates.js";
import type { CalendarTime, Service } from "../service/service.js";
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
  "/usr/bin/osascript",
  "-l",
  "JavaScript",
  "-e",
  scriptToRun(`'exec "$HERMES_FLEET_LAUNCHER"'`),
];

/** JavaScript for Automation that runs a shell command, given as a JavaScript string, and exits as that did. */
export function scriptToRun(command: string): string {
  return `ObjC.import("stdlib"); var s = $.system(${command}); $.exit(s % 128 ? 1 : s / 256)`;
}

/** launchd keeps these. An interval is kept by the job's launcher, which runs all the time. */
const timesOf = ({ schedule }: Service): CalendarTime[] | undefined =>
  schedule && "at" in schedule ? schedule.at : undefined;

export function renderLaunchAgent(service: Service, machine: Machine, domain: Domain): Items {
  const { name, command, workingDirectory, environment, schedule, launchd, watches, gateway, setting } = service;
  const job = jobOf(labelOf(name), machine);
  const times = timesOf(service);
  const behindOsascript = !service.applet && (service.localNetwork ?? gateway !== undefined);
  const own = domain === "gui" ? agentKeys(service, job) : daemonKeys(service, job, machine);
  const keys: PlistDict = {
    Label: job.label,
    ProgramArguments: behindOsascript ? throughOsascript : [service.applet ?? job.launcher],
    RunAtLoad: true,
    ...(times ? { StartCalendarInterval: times.map(triggerOf) } : { ThrottleInterval: gateway ? 30 : 5 }),
    ExitTimeOut: exitTimeOut,
    ...own,
    EnvironmentVariables: {
      ...own.EnvironmentVariables,
      HERMES_FLEET_DOMAIN: domain,
      HERMES_FLEET_LAUNCHER: behindOsascript || service.applet ? job.launcher : undefined,
      // Without them, the launcher takes the start at load for a run.
      HERMES_FLEET_TIMES: launchd?.RunAtLoad === undefined ? times?.map(fieldsOf).join(" ") : undefined,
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
        state: times ? "waiting" : "running",
        restartOn: fingerprint({ command, workingDirectory, environment, launchd, domain, ...(!times && schedule) }),
        watches,
        gateway,
        // A job's command is in its launcher, so what changes in a timer's plist is its schedule.
        setting: setting && times ? `${setting}.schedule` : setting,
      },
    },
  };
}

type DomainKeys = PlistDict & { EnvironmentVariables: PlistDict };

function agentKeys(service: Service, { log }: Job): DomainKeys {
  const { workingDirectory, environment, gateway } = service;
  return {
    KeepAlive: timesOf(service) ? undefined : { SuccessfulExit: false },
    SoftResourceLimits: gateway && { NumberOfFiles: openFiles },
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
  const { environment, gateway } = service;
  const { PATH, HERMES_HOME, HERMES_SUPERVISED_CHILD } = environment;
  return {
    UserName: user,
    KeepAlive: timesOf(service) ? undefined : { SuccessfulExit: false, PathState: { [`${launcher}.start`]: true } },
    WorkingDirectory: home,
    EnvironmentVariables: gateway ? { HERMES_HOME, HERMES_SUPERVISED_CHILD, PATH } : {},
  };
}

const triggerOf = (at: CalendarTime): PlistDict => ({
  Minute: at.minute,
  Hour: at.hour,
  Weekday: at.weekday,
  Day: at.day,
});
const fieldsOf = ({ minute, hour, weekday, day }: CalendarTime): string => [minute, hour, weekday, day].join();

function launcherOf(service: Service, { launcher, log }: Job, machine: Machine, domain: Domain): FileItem {
  const { command, workingDirectory, environment, schedule, gateway, launchd, watchdog } = service;
  // In a daemon's plist, this limit would become that of the whole Mac.
  const raiseLimit = gateway && domain === "system" ? ["/bin/sh", "-c", `ulimit -Sn ${openFiles}; exec "$0" "$@"`] : [];
  const interval = schedule && "everySeconds" in schedule ? schedule.everySeconds : undefined;
  const secondsBetweenStarts = interval ?? Number(launchd?.ThrottleInterval);
  return templateFile("700", "launchd-launcher.pl", {
    command: [...raiseLimit, ...command],
    workingDirectory,
    environment: Object.entries({ HOME: machine.home, ...sorted(environment) }).flat(),
    role: interval ? "interval" : schedule ? "timer" : gateway ? "gateway" : "service",
    domain,
    // The launcher kills the program just before launchd would kill the launcher.
    stopSeconds: Math.max((Number(launchd?.ExitTimeOut) || exitTimeOut) - 2, 1),
    fleet: layoutOf(machine).root,
    launcher,
    log,
    ...(watchdog && { watchdog }),
    ...(secondsBetweenStarts > 0 && { secondsBetweenStarts }),
  });
}

function sorted<Value>(map: Record<string, Value> = {}): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)));
}
