import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { drainBy } from "../../../src/converge/gateway/drain.js";
import { Host } from "../../../src/converge/host.js";
import { connect } from "../../../src/ssh/connect.js";

const home = mkdtempSync(join(tmpdir(), "fleet-drain-"));
afterAll(() => rmSync(home, { recursive: true }));

/** `work` is what it has in flight at each look. The last number stays. */
function gateway(name, drainSeconds, ...work) {
  mkdirSync(join(home, name));
  return { name, work, role: { home: join(home, name), drainSeconds } };
}

const isMarked = ({ role }) => existsSync(join(role.home, ".drain_request.json"));

async function drainAll(...gateways) {
  const [said, looks] = [[], []];
  const machine = { platform: `${process.platform}-${process.arch}`, user: "agent", home };
  const controller = { root: home, connect, progress: (text) => said.push(text) };
  const host = await Host.connect({ name: "here", login: { ssh: "local" }, machine }, controller);
  const check = async (_host, asked) => {
    looks.push({ asked: asked.map(({ name }) => name), marked: gateways.filter(isMarked).map(({ name }) => name) });
    return asked.map((one) => ({
      ...one,
      status: { state: "running" },
      health: { state: "draining", work: one.work[looks.length - 1] ?? one.work.at(-1) },
    }));
  };
  for (const step of drainBy(check, gateways)) await step.run(host);
  return { said, looks };
}

test("all refuse new turns before any is waited for, except one that is not to drain", async () => {
  const { said, looks } = await drainAll(gateway("a", 60, 1, 0), gateway("b", 90, 2, 2, 0), gateway("c", 0, 5));
  expect(looks[0].marked).toEqual(["a", "b"]);
  expect(looks.map(({ asked }) => asked)).toEqual([["a", "b"], ["a", "b"], ["b"]]);
  expect(said).toEqual([
    "draining the gateway: 3 in flight, for up to 90s",
    "draining the gateway: 2 in flight, for up to 90s",
  ]);
});

test("one gateway's limit neither cuts another's wait short nor lengthens its own", async () => {
  const { said, looks } = await drainAll(gateway("stuck", 0.1, 7), gateway("slow", 60, 1, 1, 1, 0));
  expect(said).toContain("the drain limit of 0.1s has passed, with 7 in flight");
  expect(looks.slice(2).map(({ asked }) => asked)).toEqual([["slow"], ["slow"]]);
});
