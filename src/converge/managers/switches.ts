// Shell that stops and starts installed services. None of it needs root, or changes a definition.
import { posix } from "node:path";
import { sh } from "../../shell.js";
import type { Machine } from "../declaration.js";
import type { Service } from "../in-service.js";
import { hostScript } from "../scripts.js";
import { jobOf } from "./launchd/job.js";
import { wantsLink } from "./systemd.js";

export interface Switches {
  /** Stops them together, so that a reboot does not start them either. It fails if one still runs. */
  off: string[];
  /** Starts those that run all the time, and lets the scheduled ones run again. */
  on: string[];
  /** The same, for the guard: one failure keeps no other service down. */
  backOn: string[];
}

export function switchesFor(services: Service[], machine: Machine): Switches {
  if (services.length === 0) return { off: [], on: [], backOn: [] };
  return machine.platform.startsWith("darwin") ? launchd(services, machine) : systemd(services);
}

function systemd(services: Service[]): Switches {
  const names = services.map(({ name }) => name);
  const constant = services.filter(({ state }) => state === "running");
  const links = posix.dirname(wantsLink(services[0]!));
  const start = (flags: string[]): string[] => [
    sh`mkdir -p ${links}`,
    ...constant.map((service) => sh`ln -sf ${service.path} ${wantsLink(service)}`),
    sh`flush ${links}`,
    "systemctl --user daemon-reload",
    sh`systemctl --user reset-failed ${names} 2>/dev/null || true`,
    ...(constant.length > 0 ? [sh`systemctl --user start ${flags} ${constant.map(({ name }) => name)}`] : []),
  ];
  return {
    off: [
      // Exit 5 is a unit that is not loaded, and so does not run. The others are stopped all the same.
      sh`systemctl --user stop ${names} || [ $? = 5 ]`,
      sh`rm -f ${services.map(wantsLink)}`,
      sh`[ ! -d ${links} ] || flush ${links}`,
    ],
    on: start([]),
    // At boot the units are ordered after the guard, so it must not wait for them.
    backOn: start(["--no-block"]),
  };
}

function launchd(services: Service[], machine: Machine): Switches {
  const functions = hostScript("host/launchd");
  const launchers = services.map(({ name }) => jobOf(name, machine).launcher);
  const starts = services.map(({ name, manager, state }) => {
    const { launcher, plist } = jobOf(name, machine);
    const load = sh`{ is_loaded gui ${name} || { load_job gui ${name} ${plist.gui} && note_loaded gui ${name} ${plist.gui} ${launcher}; }; }`;
    return [
      sh`forget_run ${launcher} && release_job ${launcher}`,
      ...(manager === "gui" ? [load] : []),
      ...(state === "running" ? [sh`start_job ${manager} ${name} ${launcher}`] : []),
    ].join(" && ");
  });
  return {
    off: [
      functions,
      ...launchers.map((launcher) => sh`stop_job ${launcher} &`),
      "wait",
      // Without its marker, only unloading keeps launchd from starting a job again.
      ...services.flatMap(({ name, manager }, index) =>
        manager === "gui" ? sh`[ -e ${launchers[index]!}.stopped ] || unload_job gui ${name}` : [],
      ),
      ...launchers.map(
        (launcher) => sh`[ -e ${launcher}.stopped ] || fail ${`${launcher}.stopped could not be written`}`,
      ),
      sh`flush ${posix.dirname(launchers[0]!)}`,
    ],
    on: [functions, "unstarted=", ...starts.map((start) => `(${start}) || unstarted=yes`), '[ -z "$unstarted" ]'],
    // Launchers hold their programs back during a rollback, until this file says that all is in place again.
    backOn: [functions, ': >"$fleet/transaction/restored"', ...starts.map((start) => `(${start})`)],
  };
}
