// Runs one script on a transport: sends it, streams its output, and waits for its exit code.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { finished } from "node:stream/promises";
import { FleetError } from "../errors.js";
import type { RunOptions, Session } from "./connection.js";
import { endMarkerFor, envelope, keepsShell, markerFor, shellCommand, type Input } from "./envelope.js";
import { AfterMarker, type Tail } from "./output.js";
import { untilMarker, type IdleShell } from "./shared-shell.js";
import { ignore, SessionRefused, type Command, type Transport } from "./transport.js";

export interface Job {
  script: string;
  options: RunOptions;
  input: Input;
  /** Collects the last output, for the message about a missed deadline. */
  tail: Tail;
  /** Rejects when the job must be given up. */
  cancelled: Promise<never>;
  /** Called when the script ends. If it returns an error, the job fails with that instead of giving an exit code. */
  exitError(): Error | undefined;
}

/** Resolves once the script is running. */
export async function execute(transport: Transport, idle: IdleShell, job: Job): Promise<Session> {
  const nonce = randomBytes(12).toString("hex");
  const wrapped = envelope(job.script, nonce, job.options, job.input);
  const isKept = keepsShell(job.options, job.input);
  if (job.options.asRoot) idle.end();
  const used = idle.take();
  const shell = used ?? (await start(transport, job));
  const command = isKept ? untilMarker(shell, endMarkerFor(nonce)) : shell;
  command.stdin.on("error", ignore).write(wrapped);
  if (job.input === "empty") command.stdin.end();

  // Output ends only with an exit code, so that a reader cannot take a lost connection for the end of the data.
  const stdout = command.stdout.pipe(new AfterMarker(markerFor(nonce), job.tail), { end: false });
  const stderr = command.stderr.pipe(new AfterMarker(markerFor(nonce), job.tail));
  const stdin = new PassThrough().on("error", ignore);
  stdout.on("error", ignore).on("close", () => command.stdout.resume());

  const exit = Promise.all([command.ended, text(stderr)]).then((outcome) => {
    const error = job.exitError();
    if (error) throw error;
    return outcome;
  });
  const result = Promise.race([exit, job.cancelled]).then(
    ([code, stderr]) => {
      if (isKept) idle.keep(shell);
      stdout.end();
      // Input that the script did not read is discarded. The exit code says whether the script failed.
      stdin.unpipe().resume();
      return { code, stderr };
    },
    (error: Error) => {
      command.abandon();
      stdin.destroy(error);
      stdout.destroy(error);
      throw error;
    },
  );

  const started = await Promise.race([once(stdout, "marker"), result]);
  // The idle shell had ended. Without the marker, none of the script ran, so it can be sent again.
  if ("code" in started && used) throw new SessionRefused("the shell had ended");
  if ("code" in started) throw notStarted(job.options, started.code, String(stderr.noise) || String(stdout.noise));
  if (job.input === "open") {
    stdin.pipe(command.stdin);
    finished(stdin).catch(() => command.stdin.end());
  }
  return { stdin, stdout, finished: result };
}

async function start(transport: Transport, { options, cancelled }: Job): Promise<Command> {
  const starting = transport.start(shellCommand(options));
  try {
    return await Promise.race([starting, cancelled]);
  } catch (error) {
    starting.then(discard, ignore);
    throw error;
  }
}

function discard(command: Command): void {
  command.ended.catch(ignore);
  command.abandon();
}

function notStarted({ doing, asRoot }: RunOptions, code: number, output: string): FleetError {
  const said = output || `exit code ${code}, and no output`;
  if (asRoot && /sudo/.test(output)) {
    return new FleetError(
      `Root is needed for ${doing}, but sudo refused: ${said}`,
      "give the host an `admin` login that can run `sudo -n /bin/sh` with no password and no terminal.",
    );
  }
  return new FleetError(
    `The login did not start /bin/sh for ${doing}: ${said}`,
    "check that the account has a working shell, no forced command, and no login file that exits or reads input.",
  );
}
