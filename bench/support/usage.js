// The CPU time and memory that the controller uses. A cgroup counts every process, also those that nobody waits for.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const controllerOf = (lab) => join(lab.cgroup, "controller");
const cpuSecondsOf = (cgroup) => /usage_usec (\d+)/.exec(readFileSync(join(cgroup, "cpu.stat"), "utf8"))[1] / 1e6;
const enter = (cgroup) => writeFileSync(join(cgroup, "cgroup.procs"), `${process.pid}`);

/**
 * Does the work, and gives the `seconds` that it took, and the CPU seconds of the `hosts` and of the `controller`: all
 * that the work starts, without this process. The work may resolve with its peak `megabytes`.
 */
export async function usageOf(lab, work) {
  const cgroup = controllerOf(lab);
  const read = () => {
    const { user, system } = process.cpuUsage();
    const [all, here] = [lab.cgroup, cgroup].map(cpuSecondsOf);
    return [performance.now() / 1000, all - here, here - (user + system) / 1e6];
  };
  mkdirSync(cgroup, { recursive: true });
  // Children inherit the cgroup. Moving each one there would add to its time.
  enter(cgroup);
  try {
    const before = read();
    const { megabytes } = (await work()) ?? {};
    const [seconds, hosts, controller] = read().map((value, index) => value - before[index]);
    return { seconds, hosts, controller, megabytes };
  } finally {
    enter(dirname(lab.cgroup));
  }
}

/**
 * Within `usageOf`, does the work and gives the peak memory of all its processes together. That is the sum of their
 * proportional set sizes, which counts a shared page once, but never less than the peak resident set of any one.
 */
export async function peakMemoryOf(lab, work) {
  let peak = 0;
  const timer = setInterval(() => {
    const listed = readFileSync(join(controllerOf(lab), "cgroup.procs"), "utf8").match(/\d+/g);
    const pids = listed.filter((pid) => Number(pid) !== process.pid);
    const together = pids.reduce((sum, pid) => sum + bytesOf(pid, "smaps_rollup", "Pss"), 0);
    peak = Math.max(peak, together, ...pids.map((pid) => bytesOf(pid, "status", "VmHWM")));
  }, 100);
  await work().finally(() => clearInterval(timer));
  // Work that ends before the first sample has no figure, which meets no target.
  return { megabytes: peak / 1e6 || NaN };
}

/** A process may end while it is read. */
function bytesOf(pid, file, field) {
  try {
    const text = readFileSync(`/proc/${pid}/${file}`, "utf8");
    return 1024 * (new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0);
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return 0;
    throw error;
  }
}
