import { FleetError } from "../../../errors.js";
import { sh } from "../../../shell.js";
import { hostScript } from "../../scripts.js";
import type { ServiceManager } from "../manager.js";
import { planJob } from "./change.js";
import { jobOf } from "./job.js";
import { probeFor, sightingOf, statusOf } from "./read.js";

// A Mac has neither setsid nor flock. The lock outlives the exec, and keeps a second guard from starting.
const detach = `use POSIX; $^F = 99; open my $lock, ">>", shift or die "$!\\n";
  flock $lock, 6 or exit; exit if fork // die "$!\\n"; setsid;
  open STDIN, "<", "/dev/null"; open STDOUT, ">", "/dev/null"; open STDERR, ">", "/dev/null"; exec @ARGV`;
const untilDone = 'while [ -f "$0" ] && ! /bin/sh "$0" watch; do sleep 2; done';

export const launchd: ServiceManager = {
  reloadRestarts: true,

  filesOf: ({ name }, machine) => [jobOf(name, machine).launcher],

  probes: (services, machine) => services.map((service) => probeFor(service, machine)),

  read: (services, observed, machine) =>
    new Map(services.map((service) => [service.name, statusOf(sightingOf(service, observed, machine))])),

  prepare(services, { observed, machine, plan }) {
    const jobs = services.map((service) => sightingOf(service, observed, machine));
    const { user } = machine;
    if (jobs.some(({ domain, atDesktop }) => domain === "gui" && !atDesktop)) {
      plan.refusals.push(
        new FleetError(
          `nothing can run in launchd's gui domain, because ${user} is not logged in at the desktop.`,
          `log in as ${user} on that Mac, or set "domain: system" and "admin" for it.`,
        ),
      );
    }
    for (const { plist } of jobs.filter(({ domain, taken }) => domain === "system" && taken)) {
      const next = 'only one account on a Mac can have a job of this name in "domain: system"; use gui for the others.';
      plan.refusals.push(new FleetError(`${plist.system} belongs to another account.`, next));
    }
  },

  carryOut(transitions, planning) {
    const { stop, undoStop, undoStart } = planning.plan.scripts;
    const functions = hostScript("host/launchd");
    for (const script of [stop, undoStop, undoStart]) if (!script.includes(functions)) script.push(functions);
    // Launchers hold their programs back during a rollback, until this says that the files are in place again.
    undoStart.push(': >"$fleet/transaction/restored"');
    for (const transition of transitions) planJob(transition, planning);
  },

  output({ name }, since, machine) {
    const from = new Date(since * 1000).toISOString().replace(".000", "");
    return sh`tail -n 40 ${jobOf(name, machine).log} | awk -v from=${from} '$1 >= from' | sed 's/^[0-9T:-]*Z //'`;
  },

  // At boot, the first launcher to find the transaction open runs `arm` again.
  guard: (_machine, guard) => ({
    install: ":",
    start: sh`/usr/bin/perl -e ${detach} "$fleet/transaction/watching" /bin/sh -c ${untilDone} ${guard}`,
    disarm: ":",
  }),
};
