// Makes a `Connection` of any transport: scripts queue for sshd's limited sessions, and each has a deadline.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { DeadlineError, FleetError, UnreachableError } from "../errors.js";
import type { Connection, Result, RunOptions, Session } from "./connection.js";
import { STOPPED_WITHIN_MS } from "./envelope.js";
import { execute, type Job } from "./execution.js";
import { connectionClosed } from "./failures.js";
import { Tail } from "./output.js";
import { IdleShell } from "./shared-shell.js";
import { ignore, SessionRefused, SILENCE_SECONDS, type Transport } from "./transport.js";

/** Stock sshd allows ten sessions on a connection. Two are left free for checking whether the host still answers. */
const SESSIONS = 8;
/** sshd frees a session a moment after it ends, and some servers allow fewer than ten. */
const SESSION_RETRY_MS = [10, 50, 200, 500, 1000, 2000, 4000];
/** Node fires a longer timer at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export class ScriptConnection implements Connection {
  private readonly sessions = pLimit(SESSIONS);
  private readonly cancellers = new Set<(error: Error) => void>();
  private readonly idle = new IdleShell();
  private isClosed = false;
  private hasRunScript = false;

  constructor(private readonly transport: Transport) {}

  async run(script: string, options: RunOptions): Promise<Result> {
    const { stdout, finished } = await this.queue(script, options, "empty");
    const chunks: Buffer[] = [];
    stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
    const [result] = await Promise.all([finished, stdout.closed || once(stdout, "close")]);
    return { ...result, stdout: Buffer.concat(chunks) };
  }

  open(script: string, options: RunOptions): Promise<Session> {
    return this.queue(script, options, "open");
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const cancel of this.cancellers) cancel(connectionClosed());
    this.idle.end();
    this.transport.close();
  }

  /** Resolves once the server has started a command, and so is done with the login, or once the connection is gone. */
  async loginFinished(): Promise<void> {
    if (!this.hasRunScript && !this.isClosed) await this.confirmHostAnswers().catch(ignore);
  }

  private queue(script: string, options: RunOptions, input: Job["input"]): Promise<Session> {
    const timeoutMs = Math.min(options.timeoutMs, LONGEST_TIMEOUT_MS);
    return new Promise((resolve, reject) => {
      this.sessions(() => this.supervise(script, { ...options, timeoutMs }, input, resolve)).catch(reject);
    });
  }

  /** Occupies one of the sessions until the script ends. */
  private async supervise(
    script: string,
    options: RunOptions,
    input: Job["input"],
    onStart: (session: Session) => void,
  ): Promise<void> {
    if (this.isClosed) throw connectionClosed();
    const tail = new Tail();
    let cancel: (error: Error) => void = ignore;
    const cancelled = new Promise<never>((_resolve, reject) => this.cancellers.add((cancel = reject)));
    cancelled.catch(ignore);

    // The host stops a late script itself. Waiting for that keeps the caller's next step from overlapping it.
    let isLate = false;
    let timer = setTimeout(() => {
      isLate = true;
      const giveUp = () => this.confirmHostAnswers().then(() => cancel(missedDeadline(options, tail)), cancel);
      timer = setTimeout(() => void giveUp(), STOPPED_WITHIN_MS);
    }, options.timeoutMs);
    const exitError = () => (isLate ? missedDeadline(options, tail) : undefined);

    try {
      const session = await this.executeWhenFree({ script, options, input, tail, cancelled, exitError });
      this.hasRunScript = true;
      onStart(session);
      await session.finished;
    } finally {
      clearTimeout(timer);
      this.cancellers.delete(cancel);
    }
  }

  private async executeWhenFree(job: Job): Promise<Session> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await execute(this.transport, this.idle, job);
      } catch (error) {
        if (!(error instanceof SessionRefused)) throw error;
        const pauseMs = SESSION_RETRY_MS[attempt];
        if (pauseMs === undefined) throw noSession(job.options, error);
        await Promise.race([sleep(pauseMs, undefined, { ref: false }), job.cancelled]);
      }
    }
  }

  /** Tells a stuck command from a lost host, which keepalives expose within their limit. */
  private async confirmHostAnswers(): Promise<void> {
    const probe = this.transport.start("exit 0").then((command) => {
      command.stdin.on("error", ignore).end();
      command.stdout.resume();
      command.stderr.resume();
      return command.ended;
    });
    await Promise.race([probe, sleep((SILENCE_SECONDS + 2) * 1000, undefined, { ref: false })]).catch((error) => {
      if (error instanceof UnreachableError) throw error;
    });
  }
}

function missedDeadline({ doing, timeoutMs }: RunOptions, tail: Tail): DeadlineError {
  const output = String(tail);
  const lastOutput = output ? `Its last output:\n${output.replace(/^/gm, "    ")}` : "It printed nothing.";
  return new DeadlineError(`Gave up ${doing} after ${timeoutMs / 1000} s. ${lastOutput}`);
}

function noSession({ doing }: RunOptions, cause: Error): FleetError {
  return new FleetError(
    `The SSH server refused a session for ${doing}: ${cause.message}`,
    "check `MaxSessions` in the host's sshd_config. Its default of 10 is enough.",
  );
}
