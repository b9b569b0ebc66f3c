// The controller's side of `templates/run-jobs.sh.hbs`.
import type { Planning } from "../../../src/converge/kind.js";
import type { Layout } from "../../../src/converge/layout.js";
import { poll } from "../../../src/converge/poll.js";
import { sh } from "../../../src/shell.js";

/** Holds the pid of each profile's latest run. */
export const runsFolder = ({ root }: Layout): string => `${root}/job-runs`;

/** While it exists, no run starts. It goes with the transaction, however that ends. */
export const holdMarker = ({ transaction }: Layout): string => `${transaction}/hold-jobs`;

/** Lets the jobs in flight finish before their runner is stopped, up to the operator's limit. */
export function drainJobs(limitSeconds: number, { plan, layout }: Pick<Planning, "plan" | "layout">): void {
  const doing = "waiting for scheduled jobs in flight";
  const listRunning = sh`
    : >${holdMarker(layout)}
    for file in ${runsFolder(layout)}/*; do
      case $(command_of "$(read_small "$file" 64 2>/dev/null)") in *"cron tick"*) echo "$file" ;; esac
    done`;
  plan.drain.push({
    doing,
    async run(host) {
      for await (const _ of poll(limitSeconds)) if (!(await host.run(doing, listRunning))) return;
      host.progress(`the drain limit of ${limitSeconds}s has passed, with scheduled jobs in flight`);
    },
  });
  plan.scripts.undrain.push(sh`rm -f ${holdMarker(layout)}`);
}
