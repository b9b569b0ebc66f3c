import { expect, onTestFinished, test, vi } from "vitest";
import { showProgress } from "../../../src/cli/progress.js";
import { Queue } from "../../../src/cli/waves.js";
import { resultOf } from "../../../src/events.js";
import type { InventoryHost } from "../../../src/inventory/load.js";

const host = (name: string, stack: string, canary = false) =>
  ({ name, stack, spec: { canary, rollout: { waveSize: 2 } } }) as InventoryHost;
const hosts = [host("a", "linux"), host("b", "linux"), host("c", "linux"), host("k", "linux", true), host("m", "macs")];
const passes = [{ stack: "linux", only: ["k"] }, { stack: "linux" }, { stack: "macs" }];
const all = (names: string, what: string) =>
  Object.fromEntries([...names].map((name) => [name, `waiting for ${what}`]));
const firstWave = (names: string) => ({ ...all("c", `wave 1 of 2: ${names}`), ...all("m", `stack linux: ${names}`) });

test.each([
  { when: "the canaries go first", pass: 0, done: "", waits: all("abcm", "canary k") },
  { when: "the canary is checked again", pass: 1, done: "", waits: all("abcm", "canary k") },
  { when: "the first wave runs", pass: 1, done: "k", waits: firstWave("a, b") },
  { when: "part of it is done", pass: 1, done: "ka", waits: firstWave("b") },
  { when: "an installer follows a result", pass: 1, done: "kab", busy: "a", waits: firstWave("a") },
  { when: "the last wave runs", pass: 1, done: "kab", waits: all("m", "stack linux: c") },
  { when: "the engine is finishing", pass: 1, done: "kabc", waits: all("m", "stack linux") },
  { when: "the last stack runs", pass: 2, done: "", waits: {} },
  {
    when: "canaries are switched off",
    pass: 1,
    done: "",
    canaries: false,
    waits: { ...firstWave("a, b"), ...all("k", "wave 1 of 2: a, b") },
  },
])("who waits when $when", ({ pass, done, busy, canaries = true, waits }) => {
  const queue = new Queue(passes, hosts, canaries);
  queue.begin(passes[pass]!);
  for (const name of done) queue.onEvent({ type: "result", ...resultOf(name, "changed") });
  if (busy) queue.onEvent({ type: "progress", host: busy, doing: "running an installer" });
  expect(Object.fromEntries(queue.waits())).toEqual(waits);
});

async function plainLog(names: string[], waits: Map<string, string>) {
  const lines: string[] = [];
  const log = vi.spyOn(console, "error").mockImplementation((line) => lines.push(line));
  vi.useFakeTimers();
  onTestFinished(() => void (vi.useRealTimers(), log.mockRestore()));
  return { lines, progress: await showProgress(names, () => waits, true) };
}

test("a thousand hosts that wait for an hour take a few lines, and none once they have ended", async () => {
  const names = Array.from({ length: 1000 }, (_, index) => `h${index}`);
  const { lines, progress } = await plainLog(names, new Map(names.map((name) => [name, "waiting for canary k"])));
  vi.advanceTimersByTime(3600_000);
  expect(lines[0]).toBe("h0, h1, h2 and 997 more: waiting for canary k (10s so far)");
  expect(lines.at(-1)).toContain("(55m 20s so far)");
  for (const name of names) progress.end(name, "changed");
  vi.advanceTimersByTime(3600_000);
  expect(lines).toHaveLength(16);
  await progress.finish();
});

test("a drain's time runs on as its work falls, and a short step is not repeated", async () => {
  const { lines, progress } = await plainLog(["a"], new Map());
  for (const doing of ["draining", "draining: 2 in flight", "draining: 1 in flight", "restarting"]) {
    progress.step("a", doing);
    vi.advanceTimersByTime(7000);
  }
  await progress.finish();
  vi.advanceTimersByTime(60_000);
  expect(lines.filter((line) => line.includes("so far"))).toEqual([
    "a: draining: 2 in flight (10s so far)",
    "a: draining: 1 in flight (20s so far)",
  ]);
});

test("steps that follow each other with the same words take one line", async () => {
  const { lines, progress } = await plainLog(["a"], new Map());
  for (const doing of ["waiting", "waiting", "starting", "waiting"]) progress.step("a", doing);
  await progress.finish();
  expect(lines).toEqual(["a: waiting", "a: starting", "a: waiting"]);
});
