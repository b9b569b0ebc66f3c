import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { Readable, Writable } from "node:stream";

/** One way to start commands on a host. `scripts.ts` makes a `Connection` of it. */
export interface Transport {
  start(command: string): Promise<Command>;
  close(): void;
}

export interface Command {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit code, once all output is read. Rejects with `UnreachableError` or `SessionRefused`. */
  ended: Promise<number>;
  /** Lets go of the command without waiting for it. */
  abandon(): void;
}

/** sshd had no free session, so nothing ran. */
export class SessionRefused extends Error {}

/** The server disconnected before it sent its host key, as sshd does to a burst of handshakes. */
export class HandshakeDropped extends Error {}

/** In multiples of `ConnectTimeout`. A login may pass several hops, or wait for someone to approve a key. */
export const LOGIN_TIMEOUTS = 4;
export const KEEPALIVE_SECONDS = 5;
/** How long a host may leave keepalives unanswered before it counts as gone. */
export const SILENCE_SECONDS = 20;

/** The exit code as a shell reports it: 128 and the signal's number for a process that was killed. */
export function exitCode(code: number | null, signal?: string | null): number {
  return code ?? 128 + (constants.signals[signal as NodeJS.Signals] ?? 127);
}

export function commandOf(child: ChildProcessWithoutNullStreams): Command {
  const { stdin, stdout, stderr } = child;
  return {
    stdin,
    stdout,
    stderr,
    ended: once(child, "close").then(() => exitCode(child.exitCode, child.signalCode)),
    abandon() {
      for (const stream of [stdin, stdout, stderr]) stream.destroy();
      child.unref();
    },
  };
}

export function ignore(): void {}
