// What `status`, `drift` and `audit` found, for programs that watch: as metrics, and as the problems whose change is news.
import type { Audit } from "../operations/audit/audit.js";
import type { Drift } from "../operations/drift.js";
import type { Status } from "../operations/status/status.js";
import { isFailing } from "./agents.js";
import type { Problems } from "./notify-state.js";
import type { Sample } from "./prometheus.js";
import { isExamined, isWell } from "./status.js";

export interface Monitored {
  samples: Sample[];
  problems: Problems;
}

type Undeclared = { host: string }[];

const agentIsUp: Partial<Record<string, boolean>> = { serving: true, failing: false, stopped: false };
const hasDrifted: Partial<Record<Drift["status"], boolean>> = { clean: false, drifted: true, held: true };

export function monitorStatus(hosts: Status[], undeclared: Undeclared): Monitored {
  return {
    samples: [["undeclared_hosts", {}, undeclared.length], ...hosts.flatMap(statusSamples)],
    problems: new Map(hosts.map((host) => [host.host, host.status === "away" ? undefined : statusProblems(host)])),
  };
}

export function monitorDrift(hosts: Drift[], undeclared: Undeclared): Monitored {
  return {
    samples: [["undeclared_hosts", {}, undeclared.length], ...hosts.flatMap(driftSamples)],
    problems: new Map<string, readonly string[] | undefined>([
      ...hosts.map((host) => [host.host, host.status === "away" ? undefined : driftProblems(host)] as const),
      ...undeclared.map(({ host }) => [host, ["undeclared"]] as const),
    ]),
  };
}

export function monitorAudit(hosts: Audit[]): Monitored {
  return {
    samples: hosts.flatMap((one): Sample[] => [
      ...hostSamples(one),
      ["audit_findings", { host: one.host }, isExamined(one.status) ? findingsOf(one).length : undefined],
    ]),
    problems: new Map(hosts.map((one) => [one.host, one.status === "away" ? undefined : auditProblems(one)])),
  };
}

function findingsOf({ agents, account }: Audit): string[] {
  return [...agents, { profile: "", facts: account }].flatMap(({ profile, facts }) =>
    facts.filter(({ level }) => level === "finding").map(({ text }) => `${profile} ${text}`),
  );
}

const auditProblems = (found: Audit): string[] =>
  found.status === "clean" ? [] : [found.status, ...findingsOf(found)];

function hostSamples({ host, status }: Status | Drift | Audit): Sample[] {
  return [
    ["host_checked", { host }, status === "away" ? undefined : isExamined(status)],
    ["host_status", { host, status }, 1],
  ];
}

/** Labels are names from the inventory and words of ours. Errors, and jobs that were made in chat, have no bound. */
function statusSamples(found: Status): Sample[] {
  const { host, release, gateways, agents, findings } = found;
  return [
    ...hostSamples(found),
    ["host_healthy", { host }, isWell(found)],
    ["host_release_info", { host, release: release?.split(" ")[0] ?? "" }, release ? 1 : undefined],
    ...gateways.map(({ service, state }): Sample => ["gateway_up", { host, service }, state === "serving"]),
    ...findings.map(({ topic, profile, level }): Sample => [
      "check_failing",
      { host, ...(profile && { profile }), topic },
      level === "unknown" ? undefined : level === "failing",
    ]),
    ...agents.flatMap(({ profile, health, jobs }): Sample[] => [
      ["agent_health", { host, profile, health }, 1],
      ["agent_up", { host, profile }, agentIsUp[health]],
      ...jobs
        .filter(({ declared }) => declared)
        .flatMap((job): Sample[] => {
          // Prometheus keeps the label `job` for itself.
          const labels = { host, profile, job_name: job.name };
          return [
            ["job_failing", labels, job.state === "unknown" ? undefined : isFailing(job)],
            ["job_last_run_timestamp_seconds", labels, Math.floor(Date.parse(job.lastRunAt ?? "") / 1000)],
          ];
        }),
    ]),
  ];
}

function driftSamples(found: Drift): Sample[] {
  const { host, status, changes } = found;
  const count = (cause: string): number | undefined =>
    isExamined(status) ? changes.filter((change) => change.cause === cause).length : undefined;
  return [
    ...hostSamples(found),
    ["host_drifted", { host }, hasDrifted[status]],
    ...["edited", "pending"].map((cause): Sample => ["drift_changes", { host, cause }, count(cause)]),
  ];
}

/** Texts are left out, since they have ages and counts that differ at every run. */
function statusProblems(found: Status): string[] {
  if (isWell(found)) return [];
  const { status, gateways, agents, findings } = found;
  return [
    status,
    ...gateways.filter(({ state }) => state !== "serving").map(({ service, state }) => `gateway ${service} ${state}`),
    ...findings
      .filter(({ level }) => level === "failing")
      .map(({ topic, profile = "" }) => `check ${topic} ${profile}`),
    ...agents.flatMap(({ profile, health, jobs }) => [
      ...(agentIsUp[health] === false ? [`agent ${profile} ${health}`] : []),
      ...jobs.filter((job) => job.declared && isFailing(job)).map(({ name }) => `job ${profile} ${name}`),
    ]),
  ];
}

function driftProblems({ status, changes }: Drift): string[] {
  if (status === "clean") return [];
  return [status, ...changes.map(({ kind, item, key, cause }) => JSON.stringify([kind, item, key, cause]))];
}
