// The steps of the system domain that need root. Root runs only text from the controller, and touches only its own
// folders: nothing that the agent's account can write, or has reported, is run, followed or installed.
import { posix } from "node:path";
import { sh } from "../../../shell.js";
import type { Host } from "../../host.js";
import type { Step } from "../../plan.js";
import { hostScript, writeBytes } from "../../scripts.js";
import { switchLimit } from "../manager.js";
import type { Job } from "./job.js";
import { xmlText } from "./syntax.js";

const previousPlist = ({ label }: Job): string => `/var/db/hermes-fleet/${label}.previous`;

export async function asUser(host: Host, doing: string, lines: string[]): Promise<void> {
  if (lines.length > 0) await host.run(doing, [hostScript("host/launchd"), ...lines].join("\n"), switchLimit);
}

export const requireOurs = (job: Job): string =>
  sh`! is_anothers_daemon ${job.plist.system} ${`>${xmlText(job.launcher)}<`} || fail ${`${job.label} belongs to another account`}`;

export async function asRoot(host: Host, doing: string, job: Job, lines: string[]): Promise<void> {
  await host.runAsRoot(doing, [hostScript("host/launchd"), requireOurs(job), ...lines].join("\n"), switchLimit);
}

/** Checks the admin login early, so that a failure comes while the old services still run. */
export const requireRoot: Step = {
  doing: "checking the admin login",
  run: async (host) => void (await host.runAsRoot("changing a LaunchDaemon", ":")),
};

export function installPlist(job: Job, content: string): string[] {
  const [plist, previous] = [job.plist.system, previousPlist(job)];
  return [
    sh`mkdir -p ${posix.dirname(previous)}`,
    sh`[ ! -f ${plist} ] || cat ${plist} >${previous}`,
    writeBytes(`${plist}.new`, content),
    sh`chmod 644 ${plist}.new && chown root:wheel ${plist}.new && flush && move_over ${plist}.new ${plist}`,
  ];
}

/** Undoes `installPlist`, if it got as far as replacing the plist that had this hash. */
export function restorePlist(job: Job, sha256: string): string {
  const [plist, previous] = [job.plist.system, previousPlist(job)];
  return sh`
    if [ "$(hash_of ${plist})" != ${sha256} ] && [ "$(hash_of ${previous})" = ${sha256} ]; then
      unload_job system ${job.label}
      cat ${previous} >${plist}
    fi`;
}

export function removeDaemon(job: Job): string[] {
  return [sh`unload_job system ${job.label}`, sh`rm -f ${job.plist.system} ${previousPlist(job)}`];
}
