import { expect, test } from "vitest";
import { judgeLiveness } from "../../../src/converge/gateway/liveness.js";

const now = Date.parse("2026-12-31T10:00:00Z") / 1000;
const requested = '"code": 75,';
const clean = '"gateway.exit_clean"';
const lineOf = (ago: number | string) =>
  typeof ago === "string"
    ? ago
    : `"ts": "${new Date((now - ago) * 1000).toISOString().replace("Z", "775+00:00")}", "tag": "gateway.start"`;

// `starts` are in seconds before now, and the last is that of the running gateway.
test.each([
  { when: "it has never restarted", starts: [9000], state: "serving" },
  { when: "its heartbeat has stopped", starts: [9000], heartbeat: 130, state: "hung" },
  { when: "its release writes none", starts: [9000], heartbeat: "none", state: "serving", lacksHeartbeat: true },
  { when: "it has only just started", starts: [2], heartbeat: "none", state: "serving" },
  { when: "three applies have restarted it", starts: [90, 40, 5], state: "serving" },
  { when: "it was asked to restart twice", starts: [900, requested, 40, requested, 5], restarts: 2, state: "serving" },
  { when: "it crashed a moment ago", starts: [900, 8], restarts: 1, state: "starting" },
  { when: "it waited for a neighbour", starts: [900, clean, 8], restarts: 1, state: "serving" },
  { when: "it waited for a neighbour at its very first start", starts: [8], restarts: 1, state: "serving" },
  {
    when: "someone keeps ending it",
    starts: [54, clean, 39, clean, 24, clean, 9],
    restarts: 3,
    state: "crash-looping",
  },
  { when: "it crashed once, a minute ago", starts: [900, 60], restarts: 1, state: "serving" },
  { when: "it has crashed now and then for months", starts: [9e6, 5e6, 1e6, 45], restarts: 3, state: "serving" },
  { when: "it dies every 10 s", starts: [54, 39, 24, 9], restarts: 3, state: "crash-looping" },
  { when: "it dies every 3 minutes", starts: [900, 350, 170], restarts: 2, state: "crash-looping" },
  { when: "it has stopped dying", starts: [200, 100, 85, 70], restarts: 3, state: "serving" },
  { when: "it dies often, and logs no starts", starts: [], upFor: 9, restarts: 3, state: "crash-looping" },
  { when: "it did so long ago", starts: [], upFor: 9000, restarts: 3, state: "serving" },
])("a gateway that reports running is $state when $when", (row) => {
  const { starts, restarts = 0, heartbeat = "beating", upFor = Number(starts.at(-1)) + 1 } = row;
  const reading = { health: { state: "serving" }, status: { state: "running", restarts, startedAt: now - upFor } };
  const { state, lacksHeartbeat = false } = judgeLiveness(reading, {
    now,
    heartbeat,
    starts: starts.map(lineOf).join("\n"),
  });
  expect([state, lacksHeartbeat]).toEqual([row.state, row.lacksHeartbeat ?? false]);
});
