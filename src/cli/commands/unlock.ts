import { Host } from "../../converge/host.js";
import { FleetError, messageOf } from "../../errors.js";
import { statusOfError } from "../../operations/host-status.js";
import { readLock, unlockHost } from "../../operations/unlock.js";
import { breakLocks, clearPendingOperations, countPendingOperations, lockError } from "../../pulumi/engine/locks.js";
import { listStacks } from "../../pulumi/engine/pulumi.js";
import { hostBlock, plural, tally } from "../../text.js";
import { eachHost } from "../each-host.js";
import type { Options, Report } from "../run.js";
import { selectForRescue, type Selection } from "../selection.js";

type UnlockOptions = Options & { force?: boolean };

interface Outcome {
  status: "free" | "unlocked" | "held" | "away" | "unreachable" | "failed";
  done: string[];
  problem?: string;
}

interface StackOutcome extends Outcome {
  stack: string;
  /** The locks of runs that were not known to be dead. */
  overrides: string[];
}

export async function run(options: UnlockOptions): Promise<Report> {
  const selection = selectForRescue(options);
  const stacks: StackOutcome[] = [];
  for (const stack of await stacksOf(selection, options)) {
    stacks.push(await unlockStack(selection.inventory.root, stack, options));
  }

  const overridesFor = new Map(
    selection.hosts.map((host) => [host.name, stacks.find(({ stack }) => stack === host.stack)?.overrides]),
  );
  const hosts = await eachHost(selection, options, async (target, controller): Promise<Outcome & { host: string }> => {
    let isHeld = false;
    let host: Host | undefined;
    try {
      host = await Host.connect(target, controller);
      const lock = await readLock(host);
      isHeld = lock.state === "live" && !options.force;
      const done = await unlockHost(host, lock, Boolean(options.force), overridesFor.get(target.name) ?? []);
      return { host: target.name, status: done.length > 0 ? "unlocked" : "free", done };
    } catch (error) {
      const failure = statusOfError(target, error, isHeld ? "held" : "failed", host !== undefined);
      return { host: target.name, done: [], ...failure };
    }
  });

  const all = [...stacks, ...hosts];
  const blocks = all.map((one) =>
    hostBlock("host" in one ? one.host : `stack ${one.stack}`, one.status, [...one.done, one.problem]),
  );
  return {
    exitCode: all.some(({ problem }) => problem) ? 1 : 0,
    text: [...blocks, tally(all.map(({ status }) => status))].join("\n"),
    json: { stacks: stacks.map(({ overrides: _, ...stack }) => stack), hosts },
  };
}

/** A stack that has lost its last host can be locked too. */
async function stacksOf({ inventory, hosts }: Selection, { host, stack }: Options): Promise<string[]> {
  const existing = await listStacks(inventory.root);
  const names = host || stack ? hosts.map((one) => one.stack) : inventory.stacks.map(({ name }) => name);
  return [...new Set(names)].filter((name) => existing.has(name));
}

async function unlockStack(root: string, stack: string, { force }: UnlockOptions): Promise<StackOutcome> {
  const [done, overrides]: [string[], string[]] = [[], []];
  try {
    const pending = await countPendingOperations(root, stack);
    const locks = await clearPendingOperations(root, stack);
    const blocking = locks.find(({ state }) => state !== "dead");
    if (blocking && !force)
      return { stack, status: "held", done, overrides, problem: lockError(stack, blocking).message };
    if (locks.length > 0) {
      await breakLocks(root, stack);
      for (const { state, holder } of locks) {
        if (state === "dead") done.push(`cleared the lock of a dead run: ${holder}`);
        else overrides.push(`overrode the lock on stack ${stack} of ${holder}`);
      }
      done.push(...overrides);
      const [again] = await clearPendingOperations(root, stack);
      if (again) throw lockError(stack, again);
    }
    if (pending > 0) {
      if ((await countPendingOperations(root, stack)) > 0) throw new FleetError("pulumi kept its pending operations.");
      done.push(`cleared ${plural(pending, "pending operation")}`);
    }
    return { stack, status: done.length > 0 ? "unlocked" : "free", done, overrides };
  } catch (error) {
    return { stack, status: "failed", done, overrides, problem: messageOf(error) };
  }
}
