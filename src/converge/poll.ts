import { setTimeout as sleep } from "node:timers/promises";

/** Yields the seconds elapsed, at once and then less and less often, the last time just after the limit. */
export async function* poll(limitSeconds: number): AsyncGenerator<number> {
  const start = performance.now();
  for (;;) {
    const elapsedMs = performance.now() - start;
    yield elapsedMs / 1000;
    if (elapsedMs >= limitSeconds * 1000) return;
    await sleep(Math.min(200 + elapsedMs / 10, 2000));
  }
}
