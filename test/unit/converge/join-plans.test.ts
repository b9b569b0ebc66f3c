import { expect, test } from "vitest";
import { joinPlans, PlanPart, scriptStep } from "../../../src/converge/plan.js";

const part = (lists: Partial<PlanPart>): PlanPart => Object.assign(new PlanPart(), lists);
const parking = { from: "/p/coder", to: "/p/.off/coder" };

const rows: { when: string; parts: Partial<PlanPart>[]; writes?: object[]; moves?: object[] }[] = [
  {
    when: "two kinds write different files",
    parts: [{ writes: [{ path: "/b", content: "1" }] }, { writes: [{ path: "/a", content: "2" }] }],
    writes: [
      { path: "/b", content: "1" },
      { path: "/a", content: "2" },
    ],
  },
  {
    when: "two kinds write one file, the later content wins and the first reading holds",
    parts: [
      { writes: [{ path: "/a", content: "1", mode: "600", readAs: "first" }] },
      { writes: [{ path: "/a", content: "2", readAs: "second" }] },
    ],
    writes: [{ path: "/a", content: "2", mode: "600", readAs: "first" }],
  },
  {
    when: "a later kind deletes what an earlier one writes",
    parts: [{ writes: [{ path: "/a", link: "/b" }] }, { writes: [{ path: "/a" }] }],
    writes: [{ path: "/a" }],
  },
  {
    when: "a profile is parked, its files follow it",
    parts: [{ writes: [{ path: "/p/coder/.env", content: "1" }] }, { relocations: [parking] }],
    writes: [{ path: "/p/.off/coder/.env", readFrom: "/p/coder/.env", content: "1" }],
    moves: [parking],
  },
  {
    when: "another profile's name only starts the same",
    parts: [{ writes: [{ path: "/p/coder2/.env", content: "1" }] }, { relocations: [parking] }],
    writes: [{ path: "/p/coder2/.env", content: "1" }],
    moves: [parking],
  },
  {
    when: "a plugin goes into a profile that moves, the profile moves first",
    parts: [{ moves: [{ from: "/staged", to: "/p/coder/plugins/a" }] }, { relocations: [parking] }],
    moves: [parking, { from: "/staged", to: "/p/.off/coder/plugins/a" }],
  },
  {
    when: "a write is planned after the move, it names its own place",
    parts: [{ relocations: [parking] }, { writes: [{ path: "/p/coder/.env", content: "1" }] }],
    writes: [{ path: "/p/coder/.env", content: "1" }],
    moves: [parking],
  },
  {
    when: "the guard needs a file, it is not deleted",
    parts: [{ writes: [{ path: "/launcher" }] }, { neededByGuard: ["/launcher"] }],
  },
  {
    when: "the guard needs a file, it may still be rewritten",
    parts: [{ writes: [{ path: "/launcher", content: "1" }] }, { neededByGuard: ["/launcher"] }],
    writes: [{ path: "/launcher", content: "1" }],
  },
];

test.for(rows)("when $when", ({ parts: lists, writes = [], moves = [] }) => {
  const parts = lists.map(part);
  const before = JSON.stringify(parts);
  const plan = joinPlans(...parts);
  expect({ writes: plan.writes, moves: plan.moves }).toEqual({ writes, moves });
  expect(JSON.stringify(parts), "the parts are left as they were").toBe(before);
  expect(joinPlans(plan), "joining again moves nothing twice").toEqual(plan);
});

test("notes, scripts and steps keep the order of their parts", () => {
  const parts = ["first", "second"].map((name) => {
    const one = part({ notes: [name] });
    one.scripts.stop.push(name);
    one.steps.verify.push(scriptStep(name, ":"));
    return one;
  });
  const { notes, scripts, steps } = joinPlans(...parts);
  const inOrder = ["first", "second"];
  expect([notes, scripts.stop, steps.verify.map(({ doing }) => doing)]).toEqual([inOrder, inOrder, inOrder]);
});
