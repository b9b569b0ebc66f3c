import type { Readable, Writable } from "node:stream";

/** How to reach one account, in the words that the operator would give to `ssh`. */
export interface Route {
  /** An alias, `host`, `user@host`, `ssh://user@host:port`, or `local` for this machine. */
  ssh: string;
  /** The account to log in as, when `ssh` names none. */
  user?: string;
  /** An absolute path, as `ssh -F`. */
  sshConfig?: string;
  /** The absolute path of one more known_hosts file, which is trusted on every hop. */
  knownHosts?: string;
  /** A file to which the name and key that each hop offers are added, trusted or not. */
  keyLog?: string;
}

export interface RunOptions {
  /** What the script does, for messages: "installing Hermes". */
  doing: string;
  timeoutMs: number;
  /** Runs the script through `sudo -n`. */
  asRoot?: boolean;
  /**
   * The next script may run in the same shell. This one must leave no process that writes to its output, and change
   * nothing that a login reads. `open` and `asRoot` ignore it.
   */
  keepsShell?: boolean;
}

export interface Result {
  code: number;
  /** Only what the script wrote: anything that the login shell printed first is dropped. */
  stdout: Buffer;
  stderr: string;
}

/** A script that is running, with its standard input still open. */
export interface Session {
  stdin: Writable;
  stdout: Readable;
  /** Settles as `run` does. */
  finished: Promise<Omit<Result, "stdout">>;
}

/**
 * Runs POSIX sh on a host. Scripts travel over standard input, never argv, and one that is cut short does not run.
 * A lost connection rejects with `UnreachableError`, and a missed deadline with `DeadlineError`.
 */
export interface Connection {
  /** The script's own standard input is empty. A non-zero exit is a result, not an error. */
  run(script: string, options: RunOptions): Promise<Result>;
  open(script: string, options: RunOptions): Promise<Session>;
  close(): void;
}
