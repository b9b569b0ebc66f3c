import { expect, test } from "vitest";
import { changedSince, marksOf } from "../../../src/operations/recover/beyond-rollback.js";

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
  ["a profile", {}, { profiles: { states: { p: "parked" } } }, ["whether and how it is served [profile p]"]],
  ["the gateway's settings", gateway("a"), gateway("b"), ["the service gw"]],
  ["what the release needs of the gateway", gateway("a"), gateway("a", "b"), []],
  ["only keys", { keys: { "/h/.env": { A: 1 } } }, { keys: { "/h/.env": { A: 2 } }, jobs: { "/h": {} } }, []],
])("after a change of %s, a rollback names what would stay", (_, was, now, stays) => {
  expect(changedSince(marksOf({ applied: was }), marksOf({ applied: now }))).toEqual(stays);
});
