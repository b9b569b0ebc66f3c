// Where a host's logs are. A source remembers how far it has read, so following leaves nothing running on the host.
import { posix } from "node:path";
import { onMac, type Machine, type Target } from "../../converge/declaration.js";
import { jobOf } from "../../converge/managers/launchd/job.js";
import { defaultProfile, profileAt } from "../../hermes/profile-folders.js";
import { sh } from "../../shell.js";
import { parseFile, parseJournal, type Stamped } from "./parse.js";

export interface Source {
  profile: string;
  /** Hermes's own log, or what a gateway printed, which is where a crash shows. */
  kind: "agent" | "service";
  /** For messages. */
  name: string;
  /** Shell that prints the last lines at first, and from then on whatever is new. Fails if the log rotates under it. */
  script(lines: number): string;
  take(output: string): Stamped[];
}

/** The logs of every profile, or of one and the gateway that serves it. None if the host lacks that profile. */
export function sourcesOf(target: Target, only?: string, file = "agent.log"): Source[] {
  const { keys = {}, services = {}, machine, release } = target;
  const nameOf = (folder: string): string =>
    folder === release?.hermesHome ? defaultProfile : (profileAt(folder)?.profile ?? posix.basename(folder));
  const gateways = Object.entries(services).flatMap(([name, { gateway }]) =>
    gateway && (!only || nameOf(gateway.home) === only || gateway.profiles?.includes(only))
      ? [{ name, home: gateway.home }]
      : [],
  );
  const managedSeats = Object.entries(target.cotal?.seats ?? {}).flatMap(([seat, { adopts, service }]) =>
    service && !adopts && !only ? outputOf(service, seat, machine) : [],
  );
  const folders = Object.keys(keys)
    .map((path) => posix.dirname(path))
    .filter((folder) => !only || nameOf(folder) === only);
  const logs = [...new Set([...folders, ...gateways.map(({ home }) => home)])].map((folder): Source => ({
    profile: nameOf(folder),
    kind: "agent",
    ...fileSource(`${folder}/logs/${file}`),
  }));
  return [...logs, ...gateways.map(({ name, home }) => outputOf(name, nameOf(home), machine)), ...managedSeats];
}

/** The most that one reading takes from a file. A line that this cuts is dropped, since it may hold half a secret. */
const mostBytes = 16 * 1024 * 1024;

type Reader = Pick<Source, "name" | "script" | "take">;

function outputOf(service: string, profile: string, machine: Machine): Source {
  const reader = onMac(machine) ? fileSource(jobOf(service, machine).log) : journalSource(service);
  return { profile, kind: "service", ...reader };
}

function fileSource(path: string): Reader {
  let place: { inode: string; size: string } | undefined;
  // A line that is still being written may end in half a secret.
  let unfinished = "";
  const sinceLast = ({ inode, size }: NonNullable<typeof place>): string => sh`
    from=${size}
    if [ "$inode" != ${inode} ] || [ "$size" -lt "$from" ]; then
      set -- $(ls -Lin "$log.1") 0
      if [ "$1" = ${inode} ] && is_readable "$log.1"; then between "$log.1" "$from" "$6"; fi
      from=0
    fi
    between "$log" "$from" "$size"`;
  return {
    name: path,
    script: (lines) => `(
      ${sh`log=${path}`}
      between() {
        if [ $(($3 - $2)) -gt ${mostBytes} ]; then tail -c ${mostBytes} "$1" | head -c ${mostBytes} | LC_ALL=C sed 1d
        elif [ "$3" -gt "$2" ]; then tail -c "+$(($2 + 1))" "$1" | head -c "$(($3 - $2))"; fi
      }
      set -- 0 - - - - 0
      if [ -e "$log" ]; then is_readable "$log" && [ -r "$log" ] && row=$(ls -Lin "$log") && set -- $row || exit 1; fi
      inode=$1 size=$6
      echo "$inode $size $(date '+%z %s')"
      ${place ? sinceLast(place) : sh`between "$log" 0 "$size" | tail -n ${lines}`}
      [ "$inode" = 0 ] || { set -- $(ls -Li "$log") 0; [ "$1" = "$inode" ]; }
    )`,
    take(output) {
      const [header = "", ...lines] = output.replace("\n", () => `\n${unfinished}`).split("\n");
      const [inode = "", size = "", zone = "", now] = header.split(" ");
      place = { inode, size };
      unfinished = lines.pop() ?? "";
      return parseFile(lines, zone, Number(now) * 1000);
    },
  };
}

function journalSource(unit: string): Reader {
  let cursor: string | undefined;
  // journald cannot tell the unit of a process that has already exited, but it keeps the identifier.
  const matches = [`SYSLOG_IDENTIFIER=${posix.parse(unit).name}`, "+", `USER_UNIT=${unit}`];
  return {
    name: `the journal of ${unit}`,
    script(lines) {
      const start = cursor ? `--after-cursor=${cursor}` : `--lines=${lines}`;
      return sh`journalctl --user --quiet --all --output=json --output-fields=MESSAGE ${start} ${matches}`;
    },
    take(output) {
      const entries = parseJournal(output);
      cursor = entries.at(-1)?.cursor ?? cursor;
      return entries;
    },
  };
}
