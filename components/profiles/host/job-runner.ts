// The controller's side of `templates/run-jobs.sh.hbs`.
import { poll, shortNameOf, type Layout, type Planning } from "../../../src/converge/index.js";
import type { Transition } from "../../../src/converge/transitions.js";
import { sh } from "../../../src/shell.js";

/** The folder that has the pid of each profile's latest run. */
export const runsFolder = ({ root }: Layout): string => `${root}/job-runs`;

/** No job starts while this file exists. It is removed with the transaction, however that ends. */
export const pauseMarker = ({ transaction }: Layout): string => `${transaction}/hold-jobs`;

export const jobRunnerName = "jobs";

export const stopsJobRunner = (transitions: readonly Transition[]): boolean =>
  transitions.some(({ name, action }) => shortNameOf(name) === jobRunnerName && action !== "start");

/** Lets the jobs in flight finish before their runner is stopped, up to the operator's limit. */
export function drainJobs(limitSeconds: number, { plan, layout }: Pick<Planning, "plan" | "layout">): void {
  if (limitSeconds === 0) return;
  const doing = "waiting for scheduled jobs in flight";
  const listRunning = sh`
    : >${pauseMarker(layout)}
    for file in ${runsFolder(layout)}/*; do
      case $(command_of "$(read_small "$file" 64 2>/dev/null)") in *"cron tick"*) echo "$file" ;; esac
    done`;
  plan.steps.drain.push({
    doing,
    async run(host) {
      for await (const _ of poll(limitSeconds)) if (!(await host.run(doing, listRunning))) return;
      host.progress(`the drain limit of ${limitSeconds}s has passed, with scheduled jobs in flight`);
    },
  });
  plan.scripts.undrain.push(sh`rm -f ${pauseMarker(layout)}`);
}
