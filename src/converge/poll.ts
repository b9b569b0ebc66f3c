import { setTimeout as sleep } from "node:timers/promises";

/** Yields the seconds elapsed, at once and then less and less often, the last time just after the limit. */
export async function* poll(limitSeconds: number): AsyncGenerator<number> {
  const start = performance.now();
  for (;;) {
    const elapsedSeconds = (performance.now() - start) / 1000;
    yield elapsedSeconds;
    if (elapsedSeconds >= limitSeconds) return;
    await sleep(Math.min(200 + elapsedSeconds * 100, 2000));
  }
}
