import { setMaxListeners } from "node:events";

/** Lets `work` finish cleanly after the first Ctrl-C. A second one ends the process at once. */
export async function interruptible<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const interruption = new AbortController();
  setMaxListeners(0, interruption.signal);
  const abort = (): void => interruption.abort();
  process.once("SIGINT", abort);
  try {
    return await work(interruption.signal);
  } finally {
    process.off("SIGINT", abort);
  }
}
