import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readPlan, writePlan } from "../../../src/operations/approval/plan-file.js";
import { isBehind } from "../../../src/operations/approval/stale.js";
import { Folder } from "../../support/folder.js";
import { git } from "../../support/repository.js";

const folder = new Folder();
afterAll(() => folder.remove());

const plan = {
  salt: "salt",
  effects: { "h1/hermes": { declared: { keys: "1" }, secrets: {} } },
  removals: [],
  filter: {},
};

test.each([
  ["as it was written", (text) => text, undefined],
  ["with a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`, undefined],
  ["cut short", (text) => text.slice(0, -30), /not a plan, or has been damaged/],
  ["edited", (text) => text.replace('"removals": []', '"removals": ["linux/h1"]'), /damaged or edited/],
  ["empty", () => "", /not a plan/],
  ["newer", (text) => text.replace('"format": 1', '"format": 2'), /newer hermes-fleet/],
])("a plan that is %s", async (_, edit, refusal) => {
  const path = join(folder.root, "plan.json");
  await writePlan(path, folder.root, plan);
  writeFileSync(path, edit(readFileSync(path, "utf8")));
  if (refusal) await expect(readPlan(path, folder.root)).rejects.toThrow(refusal);
  else expect(await readPlan(path, folder.root)).toMatchObject(plan);
});

test("a plan is for one fleet, and one of format 1 still opens", async () => {
  const stored = new URL("../../fixtures/plans/format-1.json", import.meta.url).pathname;
  folder.write("ours/fleet-id", "recorded-fleet\n");
  folder.write("theirs/fleet-id", "another\n");
  expect(Object.keys((await readPlan(stored, join(folder.root, "ours"))).effects)).toEqual(["h1/hermes"]);
  await expect(readPlan(stored, join(folder.root, "theirs"))).rejects.toThrow("a plan for another fleet");
});

test("a checkout is behind if it lacks the commit, unless it rewrote that itself", async () => {
  const at = (name) => join(folder.root, name);
  const commit = (name, ...more) => {
    git(at(name), "commit", "-q", "--allow-empty", "-m", `${name}${more}`, ...more);
    return git(at(name), "rev-parse", "HEAD").trim();
  };
  git(folder.root, "init", "-q", "origin");
  const first = commit("origin");
  git(folder.root, "clone", "-q", "origin", "stale");
  git(folder.root, "clone", "-q", "--depth=1", `file://${at("origin")}`, "shallow");
  const second = commit("origin");

  expect([await isBehind(at("origin"), first), await isBehind(at("origin"), second)]).toEqual([false, false]);
  expect(await isBehind(at("stale"), second)).toBe(true);
  git(at("stale"), "fetch", "-q");
  expect(await isBehind(at("stale"), second)).toBe(true);
  const own = commit("stale");
  expect(await isBehind(at("stale"), second)).toBe(true);
  commit("stale", "--amend");
  expect(await isBehind(at("stale"), own)).toBe(false);

  const byTime = (time) => isBehind(at("shallow"), second, time);
  expect([await byTime("2100-01-01T00:00:00Z"), await byTime("2000-01-01T00:00:00Z")]).toEqual([true, false]);
  expect(await isBehind(folder.root, second)).toBe(false);
});
