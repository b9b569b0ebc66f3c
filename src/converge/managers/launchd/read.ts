// What launchd and a job's launcher say about the job, in every domain where it could be.
import { FleetError } from "../../../errors.js";
import { sh } from "../../../shell.js";
import type { Machine } from "../../declaration.js";
import type { Observed, Probe } from "../../observe.js";
import type { ServiceRef, ServiceStatus } from "../manager.js";
import { jobOf, type Domain, type Job } from "./job.js";
import { xmlText } from "./syntax.js";

/** We never load into `user`, which does not come back after a reboot. A `launchctl load` over SSH does. */
export const domains = ["gui", "user", "system"] as const;
export type AnyDomain = (typeof domains)[number];

/** The top-level fields of `launchctl print`. */
type Printed = Partial<Record<string, string>>;

export interface LaunchdState extends Job {
  domain: Domain;
  loaded: Partial<Record<AnyDomain, Printed>>;
  hasPlist: Record<Domain, boolean>;
  /** The `gui` domain exists. */
  atDesktop: boolean;
  /** Another account's job has this label in `system`. It is left out of `loaded` and `hasPlist`. */
  taken: boolean;
  disabled: boolean;
  /** The job's launcher has been told not to start the program. */
  stopped: boolean;
  stale: boolean;
  /** The job has moved to `gui`. Its old daemon is idle, and is removed once the open change is confirmed. */
  daemonLeaving: boolean;
  run: { pid?: number; startedAt?: number; restarts: number; exit?: number; awaitsRestart?: boolean };
}

const notLoaded = 113;
const noDomain = [112, 124, 125];

function lookAt(job: Job, domain: Domain): string {
  const { label, plist, launcher } = job;
  return sh`
    _uid=$(id -u)
    for domain in ${domains}; do
      printed=$(launchctl print "$(launchd_domain $domain)"/${label})
      code=$?
      echo "$domain $code"
      [ $code = 0 ] || continue
      printf '%s\\n' "$printed" | awk -v domain=$domain '/^\\t(state|pid|last exit code) = / { print domain $0 }'
      [ $domain != ${domain} ] || [ "$(printf '%s\\n' "$printed" | loaded_sum ${plist[domain]})" = "$(cat ${launcher}.loaded)" ] || echo stale
    done
    case $(launchctl print-disabled "$(launchd_domain ${domain})") in
      *${`"${label}" => disabled`}* | *${`"${label}" => true`}*) echo disabled ;;
    esac
    ! exists ${plist.gui} || echo gui plist
    ! exists ${plist.system} || echo system plist
    ! is_anothers_daemon ${plist.system} ${`>${xmlText(launcher)}<`} || echo taken
    ! exists ${launcher}.stopped || echo stopped
    ! exists "$fleet"/transaction/leaving.${label} || echo daemon leaving
    [ ! -f ${launcher}.run ] || ! read -r run <${launcher}.run || echo "run $run"
    ! launcher_pid ${launcher} >/dev/null || echo alive`;
}

const domainOf = ({ manager }: ServiceRef): Domain => (manager === "system" ? "system" : "gui");

export function probeFor(service: ServiceRef, machine: Machine): Probe {
  return { script: lookAt(jobOf(service.name, machine), domainOf(service)) };
}

export function launchdStateOf(service: ServiceRef, observed: Observed, machine: Machine): LaunchdState {
  const [job, domain] = [jobOf(service.name, machine), domainOf(service)];
  const output = observed.output(lookAt(job, domain));
  const says = (line: string): boolean => output.split("\n").includes(line);
  const codeIn = (where: AnyDomain): number => Number(new RegExp(`^${where} (\\d+)$`, "m").exec(output)?.[1]);

  const loaded: LaunchdState["loaded"] = {};
  for (const where of domains) {
    const code = codeIn(where);
    if (code === notLoaded || noDomain.includes(code) || (where === "system" && says("taken"))) continue;
    if (code !== 0) throw new FleetError(`launchd does not answer about ${job.label} in ${where} (exit ${code}).`);
    const fields = output.matchAll(new RegExp(`^${where}\t(.+?) = (.*)$`, "gm"));
    loaded[where] = Object.fromEntries([...fields].map(([, name, value]) => [name!, value]));
  }
  const [pid, startedAt, restarts = 0, exit, pausing] =
    /^run ([\d ]+)$/m.exec(output)?.[1]?.split(" ").map(Number) ?? [];
  return {
    ...job,
    domain,
    loaded,
    hasPlist: { gui: says("gui plist"), system: says("system plist") && !says("taken") },
    atDesktop: !noDomain.includes(codeIn("gui")),
    taken: says("taken"),
    disabled: says("disabled"),
    stopped: says("stopped"),
    stale: says("stale"),
    daemonLeaving: says("daemon leaving"),
    run: { pid: says("alive") ? pid : undefined, startedAt, restarts, exit, awaitsRestart: pausing === 1 },
  };
}

/** The other domains that hold the job, loaded or as a plist. */
export function straysOf({ domain, loaded, hasPlist }: LaunchdState): AnyDomain[] {
  return domains.filter((where) => where !== domain && (loaded[where] ?? (where !== "user" && hasPlist[where])));
}

export function statusOf(launchdState: LaunchdState): ServiceStatus {
  const { domain, loaded, run, daemonLeaving } = launchdState;
  const strays = straysOf(launchdState).filter((where) => !(where === "system" && daemonLeaving));
  // A gateway that serves from the wrong domain still serves, and must be drained before it moves.
  const printed = [domain, ...strays].map((where) => loaded[where]).find((job) => job?.pid) ?? loaded[domain];
  const lastExit = (run.exit ?? Number.parseInt(printed?.["last exit code"] ?? "")) || undefined;
  return {
    state: printed?.pid && run.awaitsRestart ? "restarting" : stateOf(printed, launchdState.stopped, lastExit),
    enabled: !launchdState.disabled && !launchdState.stopped,
    stale: launchdState.stale,
    overrides: [],
    elsewhere: strays,
    pid: run.pid ?? (Number(printed?.pid) || undefined),
    startedAt: run.startedAt,
    restarts: run.restarts,
    lastExit,
    ...(run.pid && run.exit && !run.awaitsRestart && { lastRunFailed: true }),
  };
}

function stateOf(printed: Printed | undefined, stopped: boolean, lastExit?: number): ServiceStatus["state"] {
  if (!printed) return "unloaded";
  if (printed.pid) return printed.state?.startsWith("SIG") ? "restarting" : "running";
  if (stopped) return "stopped";
  if (printed.state?.startsWith("spawn")) return "restarting";
  return lastExit ? "failed" : "stopped";
}
