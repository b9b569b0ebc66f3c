import { expect, test } from "vitest";
import { changedSince, installersChanged, marksOf } from "../../../src/operations/recover/beyond-rollback.js";

const gateway = (settings, restartOn = "a") => ({ services: { gw: { restartOn, gateway: { settings } } } });

test.each([
  [
    "a persona",
    { content: { "/h": { "SOUL.md": "a" } } },
    { content: { "/h": { "SOUL.md": "b" } } },
    ["the persona, skills and scripts [profile default]"],
  ],
  ["a profile's job", {}, { jobs: { "/h/profiles/p": { j: "a" } } }, ["the scheduled jobs [profile p]"]],
  ["a file", { suppliedFiles: { "/f": { hash: "a" } } }, {}, ["the file /f"]],
  ["a local model", { localModel: { "/m1": "a" } }, { localModel: { "/m2": "a" } }, ["the local model"]],
  ["the backups' settings", { backups: { "/b/run": "a" } }, { backups: { "/b/run": "b" } }, ["the backups' settings"]],
  ["only our backup program", { backups: { "/b/pack.py": "a" } }, { backups: { "/b/pack.py": "b" } }, []],
  ["a profile", {}, { profiles: { states: { p: "parked" } } }, ["whether and how it is served [profile p]"]],
  ["the gateway's settings", gateway("a"), gateway("b"), ["the service gw"]],
  ["what the release needs of the gateway", gateway("a"), gateway("a", "b"), []],
  ["only keys", { keys: { "/h/.env": { A: 1 } } }, { keys: { "/h/.env": { A: 2 } }, jobs: { "/h": {} } }, []],
])("after a change of %s, a rollback names what would stay", (_, was, now, stays) => {
  expect(changedSince(marksOf({ applied: was }), marksOf({ applied: now }))).toEqual(stays);
});

const applyAt = (day) => ({
  action: "apply",
  outcome: "confirmed",
  endedAt: `2030-01-0${day}T00:00:00.500Z`,
  commit: "c",
});
const ran = (name, cause = "pending", commit = "c") => ({
  commit,
  changes: [{ kind: "installer", item: `installer ${name}`, cause }],
});

test.each([
  ["after that apply", [applyAt(1), applyAt(2), ran("late")], ["the installer late"]],
  ["just before it", [applyAt(1), ran("early"), applyAt(2)], ["the installer early"]],
  ["with the apply before", [ran("early"), applyAt(1), ran("late"), applyAt(2)], []],
  ["from an earlier commit", [applyAt(1), ran("early", "pending", "b"), applyAt(2)], []],
  ["only as a repair", [applyAt(2), ran("late", "edited")], []],
])("an installer that ran %s", (_, runs, stays) => {
  const installers = { early: { before: true }, late: {} };
  expect(installersChanged(runs, "2030-01-02T00:00:00Z", { installers })).toEqual(stays);
});
