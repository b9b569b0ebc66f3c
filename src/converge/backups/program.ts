// The Python in `templates/backup/`: installed for the timer, and sent along for everything else.
import { FleetError } from "../../errors.js";
import { sh } from "../../shell.js";
import { templateSource } from "../../templates.js";
import type { Machine } from "../declaration.js";
import type { Host } from "../host.js";
import { layoutOf } from "../layout.js";
import { writeBytes } from "../scripts.js";
import type { Backups } from "./settings.js";

/** Long enough for a home of many gigabytes on a slow disk or line. */
export const longestCopyMs = 12 * 60 * 60 * 1000;

const modules = ["__main__.py", "contents.py", "logins.py", "pack.py", "store.py", "unpack.py", "writers.py"];
const sourceOf = (name: string): string => templateSource(`backup/${name}`);
const isolated = ["-I", "-S", "-B", "-X", "utf8"];

function findPython(machine: Machine, home: string): string {
  return [sh`fleet=${layoutOf(machine).root} hermes_home=${home}`, sourceOf("find-python.sh"), "find_python"].join(
    "\n",
  );
}

export function takeArguments({ home, folder, keep, exclude }: Backups, machine: Machine): object {
  return {
    home,
    folder,
    keep,
    exclude,
    userHome: machine.home,
    manifest: `${layoutOf(machine).manifests}/hermes.json`,
  };
}

/** The files of the timer's program, by name. The timer runs `run`. */
export function programFiles(backups: Backups, machine: Machine): Record<string, string> {
  const { program, ship, overdueSeconds } = backups.timer!;
  // A shipment that hangs holds up the next backup.
  const settings = { ...takeArguments(backups, machine), ship, shipSeconds: ship && Math.ceil(overdueSeconds / 2) };
  const run = [
    "#!/bin/sh",
    "# Written by hermes-fleet: takes, verifies and ships one scheduled backup.",
    "set -e",
    findPython(machine, backups.home),
    sh`exec nice "$python" ${isolated} ${program} scheduled ${JSON.stringify(settings)}`,
    "",
  ];
  return { run: run.join("\n"), ...Object.fromEntries(modules.map((name) => [name, sourceOf(name)])) };
}

/** The program's own refusal, in words that the caller puts in context. */
export class ProgramProblem extends FleetError {}

export async function runProgram(host: Host, doing: string, command: string, args: object): Promise<unknown> {
  const script = [
    findPython(host.machine, backupsOf(host).home),
    'program=$(mktemp -d "${TMPDIR:-/tmp}/hermes-fleet-backup.XXXXXX")',
    `trap 'rm -rf "$program"' EXIT`,
    'cd "$program"',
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
