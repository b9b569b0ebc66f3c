import { expect, test } from "vitest";
import { judge } from "../../../src/converge/gateway/health.js";

const started = "2026-01-01T12:00:00Z";
const [before, since] = ["2026-01-01T11:59:00+00:00", "2026-01-01T12:00:02.5+00:00"];
const service = { state: "running", pid: 40, startedAt: Date.parse(started) / 1000, restarts: 0 };
const telegram = (state, updated_at = since) => ({ platforms: { telegram: { state, updated_at } } });
const report = { pid: 40, gateway_state: "running", updated_at: since, ...telegram("connected") };
const exited = (lastExit, restarts = 0) => ({ state: "restarting", lastExit, restarts });
const coder = "/home/ada/.hermes/profiles/coder";

test.each([
  { when: "its own process reports running and connected", state: "serving" },
  { when: "the service's process is a wrapper around it", report: { pid: 41 }, lineage: [41, 40], state: "serving" },
  { when: "the report was left by the previous process", report: { pid: 39, updated_at: before }, state: "starting" },
  { when: "the previous process had the same pid", report: { updated_at: before }, state: "starting" },
  { when: "another gateway wrote the report", report: { pid: 77 }, lineage: [77, 2], state: "starting" },
  {
    when: "connected was carried over from the last run",
    report: telegram("connected", before),
    state: "disconnected",
  },
  { when: "a channel's SDK is missing, so it has no entry", report: { platforms: {} }, state: "disconnected" },
  { when: "a channel is retrying", report: telegram("retrying"), state: "disconnected" },
  { when: "a channel has given up", report: telegram("fatal"), state: "disconnected", hopeless: true },
  { when: "it refuses new turns", report: { gateway_state: "draining" }, state: "draining" },
  {
    when: "it was killed, and left running in the file",
    service: { state: "failed" },
    state: "failed",
    hopeless: true,
  },
  { when: "it waits to be restarted", service: { state: "restarting" }, state: "crash-looping", hopeless: true },
  { when: "it has asked to be started again", service: exited(75), state: "starting" },
  { when: "it keeps asking for that", service: exited(75, 2), state: "crash-looping", hopeless: true },
  { when: "a profile's own has found the shared one in its way", service: exited(1), home: coder, state: "starting" },
  { when: "it does so a third time", service: exited(1, 2), home: coder, state: "crash-looping", hopeless: true },
  { when: "the shared one has exited with 1", service: exited(1), state: "crash-looping", hopeless: true },
  { when: "it is between two crashes", service: { restarts: 5 }, lineage: [], state: "crash-looping", hopeless: true },
  { when: "it was restarted often, but serves", service: { restarts: 5 }, state: "serving" },
])("the gateway is $state when $when", (row) => {
  const health = judge(
    ["telegram"],
    { ...service, ...row.service },
    { ...report, ...row.report },
    row.lineage ?? [40],
    { home: row.home ?? "/home/ada/.hermes" },
  );
  expect([health.state, health.hopeless ?? false]).toEqual([row.state, row.hopeless ?? false]);
});
