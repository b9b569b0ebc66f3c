// Records the arguments of every program started on the controller and on a host. Sampling `ps` would miss most.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { output, run } from "../lab/command.js";

export const traceFlags = (file) => [
  "-f",
  "-e",
  "trace=execve",
  "-e",
  "signal=none",
  "-s",
  "1000000",
  "-A",
  "-o",
  file,
];

/** Follows the host's systemd and sshd, and so everything that starts there from now on. */
export async function traceHost(host, file) {
  const namespace = (await output(host.root("readlink /proc/1/ns/pid"))).trim();
  const candidates = (await output(run("pgrep", ["-x", "systemd|sshd"]))).trim().split("\n");
  const inHost = [];
  for (const pid of candidates) {
    if ((await run("readlink", [`/proc/${pid}/ns/pid`])).stdout.trim() === namespace) inHost.push("-p", pid);
  }
  const strace = spawn("strace", [...traceFlags(file), ...inHost], { stdio: ["ignore", "ignore", "pipe"] });
  await once(strace.stderr, "data");
  strace.stderr.resume();
  return {
    read: () => readFileSync(file, "utf8"),
    async stop() {
      strace.kill();
      await once(strace, "close");
    },
  };
}
