// Prometheus's text format. No sample has a timestamp, which a textfile collector and a Pushgateway both refuse.
import { printable } from "./changes.js";

/** Every metric is a gauge, named `hermes_fleet_` and its key. */
const helps = {
  run_success: "1 if the command could run at all, whatever it found.",
  run_exit_code: "The command's exit code.",
  run_timestamp_seconds: "When the command ended.",
  undeclared_hosts: "Hosts that Pulumi's state has and the inventory lacks.",
  host_checked: "1 if the host could be read. Absent for a host that is away.",
  host_status: "1, with the command's verdict on the host as a label.",
  host_healthy: "1 if the host passes status.",
  host_release_info: "1, with the release of Hermes as a label.",
  gateway_up: "1 if the gateway is serving.",
  agent_health: "1, with the agent's health as a label.",
  agent_up: "1 if the agent is serving, and 0 if it is failing or stopped. Otherwise absent.",
  job_failing: "1 if a declared job failed its last run, or is late.",
  job_last_run_timestamp_seconds: "When a declared job last ran.",
  check_failing: "1 if a check of the host, or of one of its agents, is failing.",
  host_drifted: "1 if the host has drifted or is held, and 0 if it is clean. Otherwise absent.",
  drift_changes: "Differences from the inventory, by cause.",
  audit_findings: "The number of findings on the host.",
};

/** An undefined value is one that was not seen, and makes no sample. */
export type Sample = [name: keyof typeof helps, labels: Record<string, string>, value: number | boolean | undefined];

export interface Run {
  command: string;
  /** The `--host` and `--stack` options, which keep apart the runs that one collector reads. */
  selection: string;
  exitCode: number;
}

const longestLabel = 200;

/** `samples` is undefined when the command could not run. */
export function prometheusOf({ command, selection, exitCode }: Run, samples?: Sample[], now = Date.now()): string {
  const all: Sample[] = [
    ["run_success", {}, samples !== undefined],
    ["run_exit_code", {}, exitCode],
    ["run_timestamp_seconds", {}, Math.floor(now / 1000)],
    ...(samples ?? []),
  ];
  const families = new Map<Sample[0], Map<string, number>>();
  for (const [name, labels, value] of all) {
    if (value === undefined || Number.isNaN(value)) continue;
    const series = families.get(name) ?? new Map<string, number>();
    families.set(name, series);
    const key = labelsText({ command, ...(selection && { selection }), ...labels });
    // A series that appears twice makes a collector drop the whole file.
    series.set(key, Math.max(Number(value), series.get(key) ?? -Infinity));
  }
  return [...families]
    .flatMap(([name, series]) => [
      `# HELP hermes_fleet_${name} ${helps[name]}`,
      `# TYPE hermes_fleet_${name} gauge`,
      ...[...series].map(([labels, value]) => `hermes_fleet_${name}{${labels}} ${value}`),
    ])
    .join("\n");
}

function labelsText(labels: Record<string, string>): string {
  const pairs = Object.entries(labels).map(([name, value]) => {
    const text = printable(value)
      .slice(0, longestLabel)
      .replace(/\p{Cs}/gu, "\ufffd");
    return `${name}="${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  });
  return pairs.join(",");
}
