// How one job is stopped, reloaded, moved or removed, and how that is undone.
import { posix } from "node:path";
import { sha256 } from "../../../hash.js";
import { sh } from "../../../shell.js";
import type { ServiceItem } from "../../declaration.js";
import type { Host } from "../../host.js";
import { layoutOf } from "../../layout.js";
import { PlanPart, type Write } from "../../plan.js";
import type { ManagerContext, ServiceUpdate } from "../manager.js";
import { asRoot, asUser, installPlist, removeDaemon, requireOurs, requireRoot, restorePlist } from "./daemon.js";
import { planAsRoot, whileArmed } from "./guard.js";
import { domains, launchdStateOf, straysOf, type AnyDomain, type LaunchdState } from "./read.js";

interface JobChange {
  job: LaunchdState;
  item?: ServiceItem;
  wasUp: boolean;
  /** launchd keeps the definition that it loaded, so a new one means unloading first. */
  loads: boolean;
  starts: boolean;
  /** The domains from which the job is removed. */
  leaves: AnyDomain[];
}

const when = (condition: unknown, ...lines: string[]): string[] => (condition ? lines : []);
const unload = ({ label }: LaunchdState, domain: AnyDomain): string => sh`unload_job ${domain} ${label}`;
const load = ({ label, plist }: LaunchdState, domain: "gui" | "system"): string =>
  sh`load_job ${domain} ${label} ${plist[domain]}`;
const noteLoaded = ({ label, plist, launcher }: LaunchdState, domain: "gui" | "system"): string =>
  sh`note_loaded ${domain} ${label} ${plist[domain]} ${launcher}`;
const start = ({ label, launcher }: LaunchdState, domain: AnyDomain): string =>
  sh`start_job ${domain} ${label} ${launcher}`;
const release = ({ launcher, log }: LaunchdState): string =>
  sh`mkdir -p ${posix.dirname(log)} && forget_run ${launcher} && release_job ${launcher}`;

export function planJob(update: ServiceUpdate, planning: ManagerContext): void {
  const { plan, observed, machine } = planning;
  const { item, was } = update;
  const job = launchdStateOf(update, observed, machine);
  const loads =
    Boolean(item) && (!job.loaded[job.domain] || job.stale || plan.changedPaths.includes(job.plist[job.domain]));
  const change: JobChange = {
    job,
    item,
    wasUp: was.state === "running" || was.state === "restarting",
    loads,
    starts: item?.state === "running" && (update.starts || loads),
    leaves: item ? straysOf(job) : [...straysOf(job), job.domain],
  };

  if (update.starts || loads || !item) planInterruption(change, plan);
  planLeaving(change, planning);
  if (!item) return;
  if (job.domain === "gui") plan.scripts.start.push(...startAgent(change));
  else planDaemon(change, planning);
}

/** Stops the job by signal, since a bootout would not wait for a program behind osascript. */
function planInterruption({ job, item, wasUp, loads, leaves }: JobChange, { scripts }: PlanPart): void {
  const { loaded, launcher } = job;
  const reloadsAgent = (loads && job.domain === "gui") || leaves.includes("gui");
  const stop = [sh`stop_job ${launcher}`, ...when(reloadsAgent, unload(job, "gui"))];
  scripts.stop.push(...stop);
  scripts.undoStop.push(...stop.map((line) => `(${line})`));

  const former = [job.domain, ...domains].find((domain) => loaded[domain] && domain !== "user");
  const isNew = !job.hasPlist.gui && !job.hasPlist.system && !former;
  // A scheduled job that was interrupted is not restarted by a rollback. It waits for its next time.
  const restarts = former && wasUp && item?.state !== "waiting";
  const undo = [
    ...when(!job.stopped, isNew ? sh`forget_job ${launcher}` : release(job)),
    ...when(reloadsAgent && loaded.gui, load(job, "gui"), noteLoaded(job, "gui")),
    ...when(restarts, start(job, former ?? job.domain)),
  ];
  // One job that will not come back must not keep the others down.
  if (undo.length > 0) scripts.undoStart.push(`(${undo.join(" && ")})`);
}

function planLeaving({ job, item, leaves }: JobChange, { plan, earlier }: ManagerContext): void {
  if (leaves.includes("user")) plan.scripts.stop.push(unload(job, "user"));
  if (leaves.includes("gui") && job.domain !== "gui") {
    plan.scripts.stop.push(unload(job, "gui"));
    plan.writes.push({ path: job.plist.gui });
  }
  if (leaves.includes("system")) takeWrite(plan, job.plist.system);
  // The daemon is removed only after the confirmation, because the guard has no root and could not restore it.
  if (leaves.includes("system") && (job.hasPlist.system || job.loaded.system)) {
    const doing = `removing the daemon ${job.label}`;
    needRoot(plan);
    plan.scripts.start.push(sh`: >"$fleet"/transaction/leaving.${job.label}`);
    plan.steps.tidy.push({ doing, run: (host) => asRoot(host, doing, job, removeDaemon(job)) });
  }
  if (item) return;
  // A removed job's files stay until the change is confirmed, because after a reboot its launcher starts the guard.
  const paths = [job.plist.gui, job.launcher];
  const files = [...(earlier?.writes ?? []), ...plan.writes].filter(({ path }) => paths.includes(path));
  const removals = files.flatMap(({ path, keepCopy }) => [...when(keepCopy, sh`keep_copy ${path}`), sh`rm -f ${path}`]);
  plan.neededByGuard.push(...paths);
  const doing = `clearing up after ${job.label}`;
  plan.steps.tidy.push({ doing, run: (host) => asUser(host, doing, [...removals, sh`forget_job ${job.launcher}`]) });
}

function startAgent({ job, loads, starts }: JobChange): string[] {
  return [
    release(job),
    ...when(loads, load(job, "gui"), noteLoaded(job, "gui")),
    ...when(!loads && job.disabled, sh`enable_job gui ${job.label}`),
    ...when(starts, start(job, "gui")),
  ];
}

function planDaemon({ job, item, wasUp, loads, starts }: JobChange, { plan, observed, machine }: ManagerContext): void {
  const { label } = job;
  const layout = layoutOf(machine);
  const rewrites = takeWrite(plan, job.plist.system);
  if (!rewrites && !loads && !job.disabled) {
    plan.scripts.start.push(release(job), ...when(starts, start(job, "system")));
    return;
  }

  const doing = `installing the daemon ${label}`;
  needRoot(plan);
  const install = async (host: Host): Promise<void> => {
    await asUser(host, doing, [...when(rewrites?.keepCopy, sh`keep_copy ${job.plist.system}`), release(job)]);
    await asRoot(host, doing, job, [
      whileArmed(machine),
      ...when(loads, unload(job, "system")),
      ...when(rewrites, ...installPlist(job, item!.definition)),
      loads ? load(job, "system") : sh`enable_job system ${label}`,
    ]);
    await asUser(host, doing, [...when(loads, noteLoaded(job, "system")), ...when(starts, start(job, "system"))]);
  };
  const before = rewrites && observed.file(job.plist.system);
  const putBack = [
    ...(before ? [restorePlist(job, sha256(before.bytes))] : []),
    ...when(job.loaded.system, `${sh`is_loaded system ${label}`} || ${load(job, "system")}`),
    ...when(job.loaded.system && wasUp && item?.state === "running", sh`launchctl kickstart system/${label}`),
  ];
  planAsRoot(plan, label, { doing, run: install }, [
    requireOurs(job),
    ...(job.hasPlist.system ? putBack : removeDaemon(job)),
  ]);

  // The sum of the old definition holds again once root has loaded that.
  const [sum, kept] = [`${job.launcher}.loaded`, `${layout.transaction}/loaded.${label}`];
  plan.scripts.stop.push(sh`[ ! -f ${sum} ] || cp ${sum} ${kept}`);
  plan.scripts.undoStop.push(sh`[ ! -f ${kept} ] || cp ${kept} ${sum}`);
}

/** Takes a file out of the swap, which runs as the agent and so cannot write a daemon's plist. */
function takeWrite({ writes }: PlanPart, path: string): Write | undefined {
  const index = writes.findIndex((write) => write.path === path);
  return index < 0 ? undefined : writes.splice(index, 1)[0];
}

function needRoot({ steps: { checks } }: PlanPart): void {
  if (!checks.includes(requireRoot)) checks.push(requireRoot);
}
