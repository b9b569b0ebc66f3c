import { spawnSync } from "node:child_process";

const limitSeconds = 60;

/** Gives a report to the operator's command. Returns what went wrong, without the command, which may contain a token. */
export function notify(line: string, report: string, about: { command: string; exitCode: number }): string | undefined {
  const { status, signal, error } = spawnSync("/bin/sh", ["-c", line], {
    input: report,
    // Standard output has the report alone.
    stdio: ["pipe", process.stderr.fd, process.stderr.fd],
    env: { ...process.env, HERMES_FLEET_COMMAND: about.command, HERMES_FLEET_EXIT_CODE: String(about.exitCode) },
    timeout: limitSeconds * 1000,
    killSignal: "SIGKILL",
  });
  if (status === 0) return undefined;
  if (status !== null) return `it exited with ${status}`;
  if (error && "code" in error && error.code === "ETIMEDOUT") return `it took over ${limitSeconds} seconds`;
  return signal ? `it was ended by ${signal}` : error?.message;
}
