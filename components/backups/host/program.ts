// The Python in `templates/backups/`. It is installed for the timer, and sent anew for every other use.
import { layoutOf, onMac, writeBytes, type Host, type Machine } from "../../../src/converge/index.js";
import { boundsOf, type Bounds } from "../../../src/converge/bounds.js";
import { stopCommands } from "../../../src/converge/gateway/processes.js";
import { FleetError } from "../../../src/errors.js";
import { quote, sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";
import type { Backups } from "./settings.js";

/** Long enough for a home of many gigabytes on a slow disk or line. */
export const longestCopyMs = 12 * 60 * 60 * 1000;

const modules = [
  "__main__.py",
  "chats.py",
  "contents.py",
  "downloads.py",
  "live.py",
  "pack.py",
  "paths.py",
  "store.py",
  "unpack.py",
  "writers.py",
];
const sourceOf = (name: string): string => templateSource(`backups/${name}`);
const isolated = ["-I", "-S", "-B", "-X", "utf8"];

function pythonFinder(machine: Machine, home: string): string {
  return [sh`fleet=${layoutOf(machine).root} hermes_home=${home}`, sourceOf("find-python.sh")].join("\n");
}

export function takeArguments({ home, folder, keep, exclude }: Backups, machine: Machine, bounds: Bounds): object {
  return {
    bounds,
    home,
    folder,
    keep,
    exclude,
    userHome: machine.home,
    manifest: `${layoutOf(machine).manifests}/hermes.json`,
    releases: layoutOf(machine).releases,
  };
}

/** The files of the timer's program, by name. The timer runs `run`. */
export function programFiles(
  backups: Backups,
  machine: Machine,
  bounds = boundsOf(machine, { backups }),
): Record<string, string> {
  const { program, recipients } = backups.timer!;
  const ship = recipients ? [`${program}/ship`, "{archive}"] : backups.timer!.ship;
  const settings = { ...takeArguments(backups, machine, bounds), ship, shipSeconds: ship && shipSeconds(backups) };
  const run = [
    "#!/bin/sh",
    "# Written by hermes-fleet: takes, verifies and ships one scheduled backup.",
    "set -e",
    pythonFinder(machine, backups.home),
    "find_python",
    sh`share_folders ${backups.folder} ${program}`,
    ...(ship ? ["case $python in */image-python)", shipFromHost(backups, ship, machine, bounds), ";; esac"] : []),
    sh`exec nice "$python" ${isolated} ${program} scheduled ${JSON.stringify(settings)}`,
    "",
  ];
  const sources = Object.fromEntries(modules.map((name) => [name, sourceOf(name)]));
  return { run: run.join("\n"), ...(recipients && { ship: encryptAndShip(backups, recipients) }), ...sources };
}

const withArchive = (command: string[]): string =>
  command.map((word) => word.split("{archive}").map(quote).join('"$archive"')).join(" ");

function encryptAndShip({ folder, timer }: Backups, recipients: string[]): string {
  return [
    "#!/bin/sh",
    "# Written by hermes-fleet: encrypts an archive, and ships only the encrypted copy.",
    "set -e",
    'command -v age >/dev/null || { echo "age is not installed on the host, so nothing was sent" >&2; exit 1; }',
    sh`archive=${folder}/.shipping/\${1##*/}.age`,
    sh`mkdir -p ${folder}/.shipping`,
    sh`age ${recipients.flatMap((key) => ["--recipient", key])} --output "$archive" "$1"`,
    `exec ${withArchive(timer!.ship!)}`,
    "",
  ].join("\n");
}

/** A shipment that hangs would delay the next backup, so it gets half the time after which one is overdue. */
const shipSeconds = ({ timer }: Backups): number => Math.ceil(timer!.overdueSeconds / 2);

function shipFromHost(backups: Backups, ship: string[], machine: Machine, bounds: Bounds): string {
  const { program } = backups.timer!;
  const [{ folder }, seconds] = [backups, shipSeconds(backups)];
  return [
    sh`folder=${folder} settings=${JSON.stringify(takeArguments(backups, machine, bounds))}`,
    sh`shipment=${JSON.stringify({ folder, program: ship[0], seconds })}`,
    sh`backup() { "$python" ${isolated} ${program} "$@"; }`,
    `ship() { within ${seconds} ${withArchive(ship)}; }`,
    sourceOf("ship-from-host.sh"),
  ].join("\n");
}

/** An error that the Python program reported. The caller adds what it was trying to do. */
export class ProgramProblem extends FleetError {}

/**
 * A container sees none of the host's processes, so on Linux the host's Python looks for writers. On a Mac it must
 * not: what has a container's files open there is Docker's whole virtual machine.
 */
function findPythonForWriters({ layout, machine }: Host, profile?: string): string {
  return `${stopCommands(layout, profile)}\n${onMac(machine) ? "" : "find_host_python || "}find_python`;
}

export async function runProgram(
  host: Host,
  doing: string,
  command: string,
  args: { profile?: string; [name: string]: unknown },
): Promise<unknown> {
  const { home, folder } = backupsOf(host);
  const script = [
    pythonFinder(host.machine, home),
    command === "stop-writers" ? findPythonForWriters(host, args.profile) : "find_python",
    // In our own folder, since the agent can write the temporary one.
    'mkdir -p "$fleet"',
    'program=$(mktemp -d "$fleet/program.XXXXXX")',
    `trap 'rm -rf "$program"' EXIT`,
    'cd "$program"',
    sh`share_folders ${folder} "$program"`,
    ...modules.map((name) => writeBytes(name, sourceOf(name))),
    sh`"$python" ${isolated} "$program" ${command} ${JSON.stringify(args)}`,
  ];
  const answer = await host.run(doing, script.join("\n"), { timeoutMs: longestCopyMs });
  const { result, problem } = JSON.parse(answer) as { result?: unknown; problem?: string };
  if (problem !== undefined) throw new ProgramProblem(host.redactor.text(problem));
  return result;
}

export function backupsOf({ target }: Pick<Host, "target">): Backups {
  if (!target.backups) throw new Error(`${target.name} declares no Hermes home`);
  return target.backups;
}
