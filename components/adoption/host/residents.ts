// Which process serves a Hermes home and each of its profiles now, and what supervises it.
import { onMac, type Machine, type Observed, type Probe } from "../../../src/converge/index.js";
import type { Lineage } from "../../../src/converge/gateway/health.js";
import { sh } from "../../../src/shell.js";

export interface RunningGateway {
  folder: string;
  /** Empty when no gateway runs there. */
  lineage: Lineage;
  /** The unit or job that the gateway runs in. */
  supervisor?: string;
}

// A launchd job's process is a child of launchd, so it is last in the lineage. Our own jobs are not looked up.
const printJob = `
  for top; do :; done
  case $(command_of "$top") in (*/.hermes-fleet/jobs/*) ;; (*)
    for domain in gui user system; do launchctl print "$(launchd_domain $domain)"; done |
      awk -v pid="$top" 'NF == 3 && $1 == pid { print $3; exit }' ;;
  esac`;

/** Login sessions contain whatever a person starts by hand. They restart nothing, so they are not supervisors. */
const loginService = /^(sshd?[@.]|user@|app-|getty@|gnome-terminal|com\.apple\.|com\.openssh\.|application\.)/;

const listResidents = (home: string, machine: Machine): string =>
  [
    sh`for folder in ${home} ${home}/profiles/*; do`,
    `[ -d "$folder" ] || continue`,
    `supervisor=`,
    `trace_gateway_once "$folder"`,
    `set -- $lineage`,
    `[ $# = 0 ] || ${onMac(machine) ? `supervisor=$(\n${printJob}\n)` : 'find_unit "$1"'}`,
    `printf '%s\\t%s\\t%s\\n' "$*" "$supervisor" "$folder"`,
    "done",
  ].join("\n");

export function runningGatewaysProbe(home: string, machine: Machine): Probe {
  return { script: listResidents(home, machine) };
}

export function runningGatewaysIn(home: string, observed: Observed, machine: Machine): RunningGateway[] {
  const rows = observed.output(listResidents(home, machine)).matchAll(/^([\d ]*)\t(.*?)\t(.+)$/gm);
  return [...rows].map(([, pids, supervisor, folder]) => ({
    folder: folder!,
    lineage: pids!.split(" ").filter(Boolean).map(Number),
    supervisor: supervisor && !loginService.test(supervisor) ? supervisor : undefined,
  }));
}
