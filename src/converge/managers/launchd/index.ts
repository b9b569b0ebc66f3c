import { posix } from "node:path";
import { sh } from "../../../shell.js";
import { hostScript } from "../../scripts.js";
import type { ServiceManager } from "../manager.js";
import { planJob } from "./change.js";
import { startGuard } from "./guard.js";
import { jobOf } from "./job.js";
import { launchdStateOf, probeFor, statusOf } from "./read.js";

// Launchers keep their programs waiting during a rollback, until this says that the files are in place again.
const markRestored = ': >"$fleet/transaction/restored"';

export const launchd: ServiceManager = {
  filesOf: ({ name }, machine) => [jobOf(name, machine).launcher],

  probes: (services, machine) => services.map((service) => probeFor(service, machine)),

  read: (services, observed, machine) =>
    new Map(services.map((service) => [service.name, statusOf(launchdStateOf(service, observed, machine))])),

  prepare(services, { observed, machine, plan }) {
    const jobs = services.map((service) => launchdStateOf(service, observed, machine));
    const { user } = machine;
    if (jobs.some(({ domain, atDesktop }) => domain === "gui" && !atDesktop)) {
      plan.refuse(
        `nothing can run in launchd's gui domain, because ${user} is not logged in at the desktop.`,
        `log in as ${user} on that Mac, or set "domain: system" and "admin" for it.`,
      );
    }
    for (const { plist } of jobs.filter(({ domain, taken }) => domain === "system" && taken)) {
      const next = 'only one account on a Mac can have a job of this name in "domain: system"; use gui for the others.';
      plan.refuse(`${plist.system} belongs to another account.`, next);
    }
  },

  carryOut(updates, planning) {
    const { stop, undoStop, undoStart } = planning.plan.scripts;
    const functions = hostScript("host/launchd");
    for (const script of [stop, undoStop, undoStart]) if (!script.includes(functions)) script.push(functions);
    undoStart.push(markRestored);
    for (const update of updates) planJob(update, planning);
  },

  switchOff(services, machine) {
    if (services.length === 0) return [];
    const launchers = services.map(({ name }) => jobOf(name, machine).launcher);
    return [
      hostScript("host/launchd"),
      ...launchers.map((launcher) => sh`stop_job ${launcher} &`),
      "wait",
      // If a job's `.stopped` marker could not be written, only unloading keeps launchd from starting it again.
      ...services.flatMap(({ name, manager }, index) =>
        manager === "gui" ? sh`[ -e ${launchers[index]!}.stopped ] || unload_job gui ${name}` : [],
      ),
      ...launchers.map(
        (launcher) => sh`[ -e ${launcher}.stopped ] || fail ${`${launcher}.stopped could not be written`}`,
      ),
      sh`flush ${posix.dirname(launchers[0]!)}`,
    ];
  },

  switchOn(services, machine, caller) {
    if (services.length === 0) return [];
    const starts = services.map(({ name, manager, state }) => {
      const { launcher, plist } = jobOf(name, machine);
      const load = sh`{ is_loaded gui ${name} || { load_job gui ${name} ${plist.gui} && note_loaded gui ${name} ${plist.gui} ${launcher}; }; }`;
      const lines = [
        sh`forget_run ${launcher} && release_job ${launcher}`,
        ...(manager === "gui" ? [load] : []),
        ...(state === "running" ? [sh`start_job ${manager} ${name} ${launcher}`] : []),
      ];
      return `(${lines.join(" && ")})`;
    });
    const functions = hostScript("host/launchd");
    if (caller === "guard") return [functions, markRestored, ...starts];
    return [functions, "unstarted=", ...starts.map((start) => `${start} || unstarted=yes`), '[ -z "$unstarted" ]'];
  },

  output({ name }, since, machine) {
    const from = new Date(since * 1000).toISOString().replace(".000", "");
    return sh`tail -n 40 ${jobOf(name, machine).log} | awk -v from=${from} '$1 >= from' | sed 's/^[0-9T:-]*Z //'`;
  },

  // At boot, the first launcher to find the transaction open runs `arm` again.
  guard: (machine, guard) => ({ install: ":", start: startGuard(machine, guard), disarm: ":" }),
};
