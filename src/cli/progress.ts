import type { ListrTaskWrapper } from "listr2";
import { printable } from "../report/changes.js";

export interface Progress {
  /** Words that add to the last ones after a colon, such as a drain's count of work, continue that step's time. */
  step: (host: string, doing: string) => void;
  /** Ends the host's step, and with a status, the host. */
  end: (host: string, status?: string) => void;
  finish: () => Promise<void>;
}

/** What a host is doing or waiting for, and for how long it has been. */
interface Activity {
  host: string;
  doing: string;
  seconds: number;
}

interface Display extends Progress {
  everySeconds: number;
  refresh: (activities: Activity[]) => void;
}

/**
 * Shows what each host is doing: as spinners on a terminal, otherwise as plain lines on standard error. `waits` says
 * what each host whose turn has not come is waiting for.
 */
export async function showProgress(hosts: string[], waits: () => Map<string, string>, json = false): Promise<Progress> {
  const display = process.stdout.isTTY && !json ? await spinners(hosts) : plainLines();
  const start = performance.now();
  const steps = new Map<string, { name: string; doing: string; since: number }>();
  const ended = new Set<string>();
  const activities = (): Activity[] => {
    const [waiting, now] = [waits(), performance.now()];
    return hosts.flatMap((host) => {
      const { doing, since } = steps.get(host) ?? { doing: ended.has(host) ? "" : waiting.get(host), since: start };
      return doing ? { host, doing, seconds: Math.round((now - since) / 1000) } : [];
    });
  };
  const timer = setInterval(() => display.refresh(activities()), display.everySeconds * 1000).unref();
  return {
    step(host, doing) {
      const last = steps.get(host);
      if (last?.doing === doing) return;
      const continues = last && doing.startsWith(`${last.name}: `);
      steps.set(host, continues ? { ...last, doing } : { name: doing, doing, since: performance.now() });
      display.step(host, doing);
    },
    end(host, status) {
      steps.delete(host);
      if (status) ended.add(host);
      display.end(host, status);
    },
    finish() {
      clearInterval(timer);
      return display.finish();
    },
  };
}

/** "a, b, c and 7 more". */
export function someOf(names: string[]): string {
  return names.length > 4 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
}

function lengthOf(seconds: number): string {
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

const longestSilenceSeconds = 300;

/** A line for each step. Whatever lasts is repeated ever less often, in one line for all the hosts that share it. */
function plainLines(): Display {
  const everySeconds = 10;
  let repeatAt = new Map<string, number>();
  return {
    everySeconds,
    step: (host, doing) => console.error(printable(`${host}: ${doing}`)),
    refresh(activities) {
      const groups = new Map<string, Activity[]>();
      for (const one of activities.filter(({ seconds }) => seconds >= everySeconds)) {
        if (!groups.has(one.doing)) groups.set(one.doing, []);
        groups.get(one.doing)!.push(one);
      }
      repeatAt = new Map([...repeatAt].filter(([doing]) => groups.has(doing)));
      for (const [doing, group] of groups) {
        const times = group.map(({ seconds }) => seconds);
        const [shortest, longest] = [Math.min(...times), Math.max(...times)];
        if (longest < (repeatAt.get(doing) ?? 0)) continue;
        repeatAt.set(doing, longest + Math.min(longest, longestSilenceSeconds));
        const time = `${shortest < longest ? `${lengthOf(shortest)} to ` : ""}${lengthOf(longest)}`;
        console.error(printable(`${someOf(group.map(({ host }) => host))}: ${doing} (${time} so far)`));
      }
    },
    end: () => undefined,
    finish: () => Promise.resolve(),
  };
}

type Task = ListrTaskWrapper<unknown, never, never>;

async function spinners(hosts: string[]): Promise<Display> {
  const { Listr } = await import("listr2");
  const running = new Map<string, { task: Task; settle: (status: string) => void }>();
  const taskFor = (host: string) => (_context: unknown, task: Task) =>
    new Promise<void>((resolve, reject) => {
      const settle = (status: string): void => {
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

  // The wrapper's own `title` would redraw every line for each host. This one waits for the spinner's next frame.
  const retitle = (host: string, text?: string): void => {
    const entry = running.get(host);
    if (entry) entry.task.task.title = printable(text ? `${host}: ${text}` : host);
  };
  return {
    everySeconds: 1,
    step: retitle,
    refresh(activities) {
      for (const host of running.keys()) retitle(host);
      for (const { host, doing, seconds } of activities) retitle(host, `${doing} (${lengthOf(seconds)})`);
    },
    end(host, status) {
      if (status) running.get(host)?.settle(status);
    },
    async finish() {
      for (const { settle } of running.values()) settle("skipped");
      await done;
    },
  };
}
