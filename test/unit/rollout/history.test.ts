import fc from "fast-check";
import { expect, test } from "vitest";
import { readHistory } from "../../../src/operations/history.js";

const line = (run: string, outcome: string, more = {}) =>
  `${JSON.stringify({ format: 1, at: "2026-08-01T10:00:00Z", run, outcome, ...more })}\n`;

test.each([
  { lines: ["started", "confirmed"], outcome: "confirmed" },
  { lines: ["started", "undone", "failed"], outcome: "rolled back" },
  { lines: ["started", "undone"], outcome: "rolled back" },
  { lines: ["started", "failed"], outcome: "failed" },
  { lines: ["started", "confirmed", "failed"], outcome: "confirmed" },
  { lines: ["refused"], outcome: "refused" },
  { lines: ["started"], outcome: "unfinished" },
])("$lines is one run, $outcome", ({ lines, outcome }) => {
  const text = lines.map((one, index) => line("r", one, index === 0 ? { by: "ada@laptop" } : {})).join("");
  expect(readHistory(text)).toMatchObject({ runs: [{ outcome, by: "ada@laptop" }], unreadable: 0 });
});

test("a write cut short at any byte costs that line alone, whatever text the others hold", () => {
  const awkward = fc.oneof(fc.string({ unit: "binary" }), fc.constant(line("forged", "confirmed")));
  fc.assert(
    fc.property(awkward, fc.nat(), fc.constantFrom("", "\0\0\0"), (problem, cut, hole) => {
      const [first, torn, last] = ["a", "b", "c"].map((run) => line(run, "refused", { problem }));
      const { runs, unreadable } = readHistory(first + torn.slice(0, 1 + (cut % (torn.length - 2))) + hole + last);
      expect(runs).toMatchObject([
        { run: "a", problem },
        { run: "c", problem },
      ]);
      expect(unreadable).toBe(1);
    }),
    { seed: 6 },
  );
});
