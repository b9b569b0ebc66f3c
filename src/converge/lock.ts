import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import { ScriptError, type Host } from "./host.js";
import { observeIdentified } from "./identity.js";
import { operator } from "./receipts.js";
import { hostScript, prelude } from "./scripts.js";

const heartbeatMs = 5000;
const answerWithinMs = 60_000;
const longestRunMs = 24 * 60 * 60 * 1000;

/**
 * Runs `work` while this run alone may change the host. The lock is a process there that lives as long as our
 * heartbeat does, so a run that dies lets go by itself, and a live one is never overridden. A lock in another `folder`
 * guards only what is kept there.
 */
export async function withLock<T>(
  host: Host,
  work: (token: string) => Promise<T>,
  folder = host.layout.root,
): Promise<T> {
  // The lock is the first thing written, and must not be written on the wrong host.
  await observeIdentified(host);
  const token = randomUUID();
  const holder = `${operator()} (process ${process.pid}) since ${new Date().toISOString()}`;
  // The lock's shell has the token in its arguments, so other runs can see in the process list that it is alive.
  const script = sh`exec /bin/sh -c ${`${prelude(host.machine)}\n${hostScript("host/lock", { fleet: folder })}`} hermes-fleet-lock ${token} ${holder}`;
  const session = await host.open("holding the lock", script, longestRunMs);
  // A lost connection is reported by whichever command meets it.
  const ended = session.finished.catch((error: unknown) => error as Error);
  const heartbeat = setInterval(() => session.stdin.write("\n"), heartbeatMs);
  try {
    const lines = createInterface({ input: session.stdout, signal: AbortSignal.timeout(answerWithinMs) });
    const { value: answer } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
    if (answer === "held") return await work(token);
    if (answer) {
      throw new FleetError(
        `another run is changing this host: ${answer.replace(/^busy /, "")}.`,
        "wait for it to finish. The lock of a run that has died lapses within a minute.",
      );
    }
    session.stdin.end();
    const result = await ended;
    throw result instanceof Error ? result : new ScriptError("taking the lock", result.code, result.stderr);
  } finally {
    clearInterval(heartbeat);
    session.stdin.end();
    session.stdout.resume();
    await ended;
  }
}
