// Pulumi's own lock on a stack. It is only read and cleared through `pulumi`, so that every backend behaves the same.
import { exportStack } from "./state.js";
import { spawnSync } from "node:child_process";
import { hostname } from "node:os";
import { FleetError } from "../../errors.js";
import { pulumi, succeed } from "./pulumi.js";
import { backendName } from "./stack-names.js";

export interface StackLock {
  /** Who, and since when. */
  holder: string;
  /** `unseen`: it ran on another machine, or the backend does not say where. */
  state: "live" | "dead" | "unseen";
}

/** The locks that a failed `pulumi` complained of. */
export function locksIn(output: string): StackLock[] {
  const locks = [...output.matchAll(/created by (.*)@(\S*) \(pid (\d+)\) at (\S+)/g)].map(
    ([, user, machine, pid, since]): StackLock => ({
      holder: `${user}@${machine} (process ${pid}) since ${since}`,
      state: machine === hostname() ? stateOf(pid!) : "unseen",
    }),
  );
  const isCloudLock = /another update is currently in progress/i.test(output);
  return isCloudLock ? [{ holder: "an update that the backend's console names", state: "unseen" }] : locks;
}

/** The pid may have passed to another program, or to a process that nobody has reaped. */
function stateOf(pid: string): StackLock["state"] {
  const { error, stdout, stderr } = spawnSync("ps", ["-p", pid, "-o", "stat=", "-o", "comm="], { encoding: "utf8" });
  if (error || stderr) return "unseen";
  return /^\s*[^Z\s]\S* .*pulumi/.test(stdout) ? "live" : "dead";
}

export function lockError(stack: string, { holder, state }: StackLock): FleetError {
  const [finding, next] = {
    live: ["That run is still going.", "wait for it to finish."],
    dead: ["That run has died.", "run hermes-fleet unlock."],
    unseen: [
      "Whether that run is alive cannot be seen from here.",
      "wait for it; or, if you know that it has ended, run hermes-fleet unlock --force.",
    ],
  }[state];
  return new FleetError(`Stack ${stack} is locked by ${holder}. ${finding}`, next);
}

export async function countPendingOperations(root: string, stack: string): Promise<number> {
  return (await exportStack(root, stack)).pending_operations?.length ?? 0;
}

/**
 * Forgets the operations that a dead run left pending, unless the stack is locked: then it returns the locks.
 * Forgetting is safe, because the next run reads every host, and a create adopts what it finds.
 */
export async function clearPendingOperations(root: string, stack: string): Promise<StackLock[]> {
  // A refresh of no resource: it takes the lock and rewrites the state, and needs no host.
  const refresh = ["refresh", "--yes", "--skip-preview", "--clear-pending-creates", "--target", "**::no-resource::**"];
  const { code, stdout, stderr } = await pulumi(root, [...refresh, "--stack", backendName(root, stack)]);
  if (code === 0) return [];
  const output = [stdout, stderr].join("\n").trim();
  const locks = locksIn(output);
  if (locks.length === 0) throw new FleetError(`pulumi could not recover stack ${stack}:\n${output}`);
  return locks;
}

export async function breakLocks(root: string, stack: string): Promise<void> {
  await succeed(root, ["cancel", "--yes", "--stack", backendName(root, stack)]);
}
