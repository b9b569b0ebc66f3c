import { spawnSync } from "node:child_process";
import { messageOf } from "../errors.js";
import { newsSince, readTold, writeTold, type Problems } from "./notify-state.js";
import type { Run } from "./prometheus.js";

const limitSeconds = 60;

export interface Notice extends Run {
  report: string;
  /** Undefined when the command could not run. */
  problems?: Problems;
}

/** Tells the operator unless all is well or, with a state file, only what is news. Returns what went wrong. */
export function notify(line: string, notice: Notice, stateFile?: string): string[] {
  const faults: string[] = [];
  const send = (): boolean => {
    const problem = runCommand(line, notice);
    if (problem) faults.push(`The notify command failed, so nobody may have been told: ${problem}.`);
    return !problem;
  };
  // A state file that cannot be used may cost a repeated notification, but never a missed problem.
  const withFile = <Result>(work: (path: string) => Result): Result | undefined => {
    try {
      return stateFile === undefined ? undefined : work(stateFile);
    } catch (error) {
      faults.push(`${stateFile} cannot keep what was notified, so every problem is notified: ${messageOf(error)}.`);
      return undefined;
    }
  };

  const run = `${notice.command} ${notice.selection}`.trim();
  const told = withFile((path) => readTold(path, run));
  if (!told) {
    if (notice.exitCode !== 0) send();
    return faults;
  }
  const news = newsSince(told, notice.problems ?? new Map([["*", ["could not run"]]]));
  // Writing even when nothing changed finds a file that can be read, but is out of date because it cannot be written.
  const isKept = withFile((path) => {
    writeTold(path, run, news ? { ...told, isUndelivered: true } : told);
    return true;
  });
  const isDue = news !== undefined || (!isKept && notice.exitCode !== 0);
  if (isDue && send() && news && isKept) withFile((path) => writeTold(path, run, news));
  return faults;
}

/** Returns what went wrong, without the command, which may contain a token. */
function runCommand(line: string, { report, command, exitCode }: Notice): string | undefined {
  const { status, signal, error } = spawnSync("/bin/sh", ["-c", line], {
    input: report,
    // Standard output has the report alone.
    stdio: ["pipe", process.stderr.fd, process.stderr.fd],
    env: { ...process.env, HERMES_FLEET_COMMAND: command, HERMES_FLEET_EXIT_CODE: String(exitCode) },
    timeout: limitSeconds * 1000,
    killSignal: "SIGKILL",
  });
  if (status === 0) return undefined;
  if (status !== null) return `it exited with ${status}`;
  if (error && "code" in error && error.code === "ETIMEDOUT") return `it took over ${limitSeconds} seconds`;
  return signal ? `it was ended by ${signal}` : error?.message;
}
