// Hermes keeps no record of a failed turn or a broken MCP server but its logs. `log-events.awk` reads them on the host.
import { defaultProfile, profileNamePattern } from "../../../src/hermes/profile-folders.js";
import { sh } from "../../../src/shell.js";
import { templateSource } from "../../../src/templates.js";

const failures = ["refused", "unanswered", "no-credential", "crashed"] as const;
const kinds = ["answered", ...failures, "mcp-up", "mcp-retry", "mcp-down", "mcp-lost"] as const;

export interface LogEvent {
  kind: (typeof kinds)[number];
  /** In seconds since 1970. */
  at: number;
  /** An HTTP status, or 127 for a command that is not there. */
  code?: number;
  /** The model that answered, or the MCP server. */
  name: string;
  /** The id of the job whose turn it was. */
  job?: string;
  /** The profile whose turn it was, where a log that several share lets that be told. */
  owner?: string;
}

export interface Log {
  /** Oldest first. */
  events: LogEvent[];
  /** Successes are known from this time on. Failures have a log of their own, which reaches further back. */
  completeSince: number;
}

export const isFailure = ({ kind }: LogEvent): boolean => (failures as readonly string[]).includes(kind);

/** The session of a turn that we took names its profile. */
const ourSession = /^request_dump_hermes-fleet-\w+-[\da-f-]{36}-(.+)_\d{8}_\d{4}$/;

const bytesRead = 256 * 1024;
const zoneStepSeconds = 15 * 60;

/** Shell that defines what `readLog` calls. It is sent once, before them. */
export const logFunctions = (): string => sh`
  log_events() {
    [ -f "$1/agent.log" ] && modified_at "$1/agent.log" || return 0
    if [ -f "$1/errors.log" ]; then set -- "$1/errors.log" "$1/agent.log"; else set -- /dev/null "$1/agent.log"; fi
    tail -c ${bytesRead} "$@" | LC_ALL=C awk ${templateSource("agents/log-events.awk").replace(/^#.*\n/gm, "")}
  }
  name_owners() {
    while read -r kind time dump rest; do
      case $kind in refused | unanswered)
        for folder; do
          owner=\${folder##*/}
          [ "$folder" != "$1" ] || owner=${defaultProfile}
          for file in "$folder/sessions/$dump"*; do [ ! -f "$file" ] || dump=$owner; done
        done
      esac
      printf '%s\\n' "$kind $time $dump $rest"
    done
  }`;

/** `sharers` are the folders of the profiles whose turns all go into this log, if there are several. */
export const readLog = (folder: string, sharers: string[] = []): string =>
  sh`log_events ${folder}/logs` + (sharers.length > 1 ? sh` | name_owners ${sharers}` : "");

export function parseLog(output: string): Log {
  const [modifiedAt, ...lines] = output.split("\n");
  const localTime = (text = ""): number => Date.parse(`${text.replace(",", ".")}Z`) / 1000;
  const stamp = (name: string): number => localTime(new RegExp(`^${name} (\\S+)`, "m").exec(output)?.[1]);
  // Hermes stamps its lines in its own time zone, and names none. The last line was written when the file last changed.
  const zone = Math.round((stamp("last") - Number(modifiedAt)) / zoneStepSeconds) * zoneStepSeconds;
  const events = [...new Set(lines)].flatMap((line): LogEvent[] => {
    const [word, time, dump = "", code, job, ...name] = line.split(" ");
    const [kind, at] = [kinds.find((one) => one === word), localTime(time) - zone];
    if (!kind || !at) return [];
    const owner = dump.startsWith("request_dump_") ? ourSession.exec(dump)?.[1] : profileNamePattern.exec(dump)?.[0];
    return [
      { kind, at, code: Number(code) || undefined, name: name.join(" "), job: job === "-" ? undefined : job, owner },
    ];
  });
  return { events: events.sort((a, b) => a.at - b.at), completeSince: stamp("first") - zone || Infinity };
}
