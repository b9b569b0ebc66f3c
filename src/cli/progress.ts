import type { ListrTaskWrapper } from "listr2";
import type { FleetEvent, HostResult } from "../events.js";
import { printable } from "../report/changes.js";

export interface Progress {
  onEvent: (event: FleetEvent) => void;
  finish: () => Promise<void>;
}

/** Shows what each host is doing: as spinners on a terminal, otherwise as plain lines on standard error. */
export async function showProgress(hosts: string[], json = false): Promise<Progress> {
  if (process.stdout.isTTY && !json) return spinners(hosts);
  return {
    onEvent: (event) => event.type === "progress" && console.error(printable(`${event.host}: ${event.doing}`)),
    finish: () => Promise.resolve(),
  };
}

type Task = ListrTaskWrapper<unknown, never, never>;

async function spinners(hosts: string[]): Promise<Progress> {
  const { Listr } = await import("listr2");
  const running = new Map<string, { task: Task; settle: (status: HostResult["status"]) => void }>();
  const taskFor = (host: string) => (_context: unknown, task: Task) =>
    new Promise<void>((resolve, reject) => {
      const settle = (status: HostResult["status"]): void => {
        running.delete(host);
        task.title = `${host}: ${status}`;
        if (["skipped", "away", "held"].includes(status)) task.skip(task.title);
        if (status === "failed" || status === "unreachable") reject(new Error(task.title));
        else resolve();
      };
      running.set(host, { task, settle });
    });
  // The report that follows says it all again, with the details.
  const rendererOptions = { clearOutput: true };
  const tasks = hosts.map((host) => ({ title: host, task: taskFor(host) as never }));
  const done = new Listr(tasks, {
    concurrent: true,
    exitOnError: false,
    registerSignalListeners: false,
    rendererOptions,
  }).run();
  while (running.size < hosts.length) await new Promise(setImmediate);

  return {
    onEvent(event) {
      if (event.type === "installer") return;
      const entry = running.get(event.host);
      if (event.type !== "progress") entry?.settle(event.type === "same" ? "unchanged" : event.status);
      else if (entry) entry.task.title = printable(`${event.host}: ${event.doing}`);
    },
    async finish() {
      for (const { settle } of running.values()) settle("skipped");
      await done;
    },
  };
}
