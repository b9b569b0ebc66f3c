// Where CPU time goes: on the lab's hosts by cgroup, and on the controller by process.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const ticksPerSecond = 100;

/** Cgroups and processes come and go while they are read. */
function readIfThere(path, read = readFileSync) {
  try {
    return read(path, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}

export function machineCpuSeconds() {
  const [user, nice, system, , , irq, softirq] = readFileSync("/proc/stat", "utf8").match(/\d+/g).map(Number);
  return (user + nice + system + irq + softirq) / ticksPerSecond;
}

/** Returns a function that gives the CPU seconds so far of one cgroup in every host, or of the whole hosts. */
export function hostsCpuCounter({ dir, hosts }) {
  const [mount] = execFileSync("findmnt", ["-n", "-t", "cgroup2", "-o", "TARGET"], { encoding: "utf8" }).split("\n");
  const [, own] = /^0::(.*)$/m.exec(readFileSync("/proc/self/cgroup", "utf8"));
  const secondsOf = (...path) =>
    (/usage_usec (\d+)/.exec(readIfThere(join(mount, own, basename(dir), ...path, "cpu.stat")))?.[1] ?? 0) / 1e6;
  return (cgroup) => (cgroup ? hosts.reduce((sum, { name }) => sum + secondsOf(name, "boot", cgroup), 0) : secondsOf());
}

/**
 * Does the work, and returns each process that it was seen to start: its pid, its command line, its CPU `seconds`, and
 * those of the children that it has waited for.
 */
export async function processesOf(work) {
  const earlier = new Set(childrenOf(process.pid));
  const seen = new Map();
  const visit = (pid) => {
    const ticks = readIfThere(`/proc/${pid}/stat`).split(") ").at(-1).split(" ").slice(11).map(Number);
    const [seconds, childSeconds] = [0, 2].map((user) => (ticks[user] + ticks[user + 1]) / ticksPerSecond);
    const command = readIfThere(`/proc/${pid}/cmdline`).replaceAll("\0", " ");
    if (command && seconds >= 0) seen.set(pid, { pid, command, seconds, childSeconds });
    childrenOf(pid).forEach(visit);
  };
  const look = () => childrenOf(process.pid).forEach((pid) => earlier.has(pid) || visit(pid));
  const timer = setInterval(look, 100);
  await work().finally(() => clearInterval(timer));
  return [...seen.values()];
}

function childrenOf(pid) {
  const threads = readIfThere(`/proc/${pid}/task`, readdirSync) || [];
  const lists = threads.map((thread) => readIfThere(`/proc/${pid}/task/${thread}/children`));
  return lists.join(" ").match(/\d+/g) ?? [];
}
