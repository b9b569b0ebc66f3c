// Wraps a script with a start marker and a deadline, for the host's sh to read from standard input.
import { quote } from "../shell.js";
import type { RunOptions } from "./connection.js";

/** How long a script has between TERM and KILL. */
const GRACE_SECONDS = 2;
/** A host that is still up has killed a script within this time after its deadline. */
export const STOPPED_WITHIN_MS = (GRACE_SECONDS + 2) * 1000;

/** sh, bash, zsh, fish and csh all read this alike. With `exec`, the shell leads the session's process group. */
export function shellCommand({ asRoot }: RunOptions): string {
  return asRoot ? "exec sudo -n /bin/sh" : "exec /bin/sh";
}

/** The line that starts the script's own output, on both streams. */
export function markerFor(nonce: string): string {
  return `started-${nonce}\n`;
}

/** On both streams of a shell that is kept, this and three digits of exit code follow the script's own output. */
export function endMarkerFor(nonce: string): string {
  return `ended-${nonce}`;
}

export type Input = "empty" | "open";

export function keepsShell(options: RunOptions, input: Input): boolean {
  return Boolean(options.keepsShell) && !options.asRoot && input === "empty";
}

/**
 * sh reads a group to its closing brace before it runs any of it, so a script that is cut short never starts, and
 * whatever is sent after the marker is left for the script to read.
 */
export function envelope(script: string, nonce: string, options: RunOptions, input: Input): string {
  // Stdout gets the marker last: the controller may disconnect on seeing it, and a later write would end the shell.
  const marker = `printf 'started-%s\\n' ${nonce}`;
  const end = `printf 'ended-%s%03d' ${nonce} $1`;
  // A login file that asks a question takes a blank line as its answer, and not the opening brace.
  return `${"\n".repeat(8)}{
(${watchdog(options)}) </dev/null >/dev/null 2>&1 &
${marker} >&2; ${marker}
(eval ${quote(` ${script}`)})${input === "empty" ? " </dev/null" : ""}
set -- $?
kill $! 2>/dev/null
${keepsShell(options, input) ? `${end} >&2; ${end}; set --` : "exit $1"}
}
`;
}

/** The host enforces the deadline itself: sshd stops nothing when a client leaves, and a Mac has no `timeout`. */
function watchdog({ timeoutMs, asRoot }: RunOptions): string {
  // The host's timer fires just after the controller's, so that the controller knows why the script ended.
  const seconds = Math.ceil((timeoutMs + 250) / 1000);
  // Never `kill 0`: under a server that gives sessions no group of their own, that would stop the server.
  const targets = asRoot ? ["-$$", "-$PPID", "$$"] : ["-$$", "$$"];
  const send = (signal: string) => targets.map((target) => `kill -s ${signal} -- ${target}`).join(" || ");
  // Until `sleep` has started, `$!` may still name an earlier script's watchdog.
  return `
earlier=$!
trap '[ "$!" = "$earlier" ] || kill -s KILL $!; exit' TERM
sleep ${seconds} &
wait $! || exit
trap '' TERM
${send("TERM")}
sleep ${GRACE_SECONDS}
${send("KILL")}
`;
}
