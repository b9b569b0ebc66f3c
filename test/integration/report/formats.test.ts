import fc from "fast-check";
import { expect, test } from "vitest";
import { agentsSheet } from "../../../src/report/agents.js";
import { printable } from "../../../src/report/changes.js";
import { driftSheet, driftText } from "../../../src/report/drift.js";
import { htmlOf } from "../../../src/report/html.js";
import { junitOf } from "../../../src/report/junit.js";
import { markdownOf } from "../../../src/report/markdown.js";
import { agentOf, listOf, usageOf } from "../../support/agents.js";
import { askPython } from "../formats/python.js";

const writers = { html: htmlOf, markdown: markdownOf, junit: junitOf };
const readAs = (format, sheets) =>
  askPython(new URL("readers.py", import.meta.url), { format, reports: sheets.map((sheet) => writers[format](sheet)) });

const markup = ["<b>", "</pre>", "</script>", "<!--", "]]>", "&amp;", "&", '"', "'", "`", "```", "~~~", "{{x}}", "**"];
const layout = ["\n", "\r", "\t", " ", "\0", "\u001b[2J", "\u009b", "\u202e", "\uffff", "é", "😀", "# ", "[a](b)", "|"];
const pieces = fc.array(fc.oneof(fc.constantFrom(...markup, ...layout), fc.string({ maxLength: 3 })), {
  maxLength: 12,
});
const awkward = fc.sample(
  pieces.map((parts) => `a${parts.join("")}z`),
  { seed: 20_261_225, numRuns: 150 },
);

const everywhere = (text) => {
  const line = text.replaceAll("\n", " ");
  const entries = [{ column: line, tone: "bad", text, diff: `+${line}` }];
  return {
    title: "hermes-fleet drift",
    summary: "2 drifted",
    columns: [],
    rows: [line, `${line}2`].map((host) => ({ host, verdict: line, tone: "bad", examined: true, entries })),
    notes: [{ heading: "Note", lines: [text] }],
    problem: text,
  };
};

test.each(Object.keys(writers))("in %s, any text adds no element and reads back as itself", (format) => {
  const [plain, ...others] = readAs(format, ["plain", ...awkward].map(everywhere));
  awkward.forEach((text, index) => {
    expect(others[index].shape, text).toEqual(plain.shape);
    expect(others[index].text).toContain(printable(format === "junit" ? text.replaceAll("\uffff", "\ufffd") : text));
  });
});

const agentWith = (text) => {
  const [jobs, channels] = [[{ name: text, state: "failed", error: text }], [{ name: text, state: text }]];
  const fields = { release: text, model: text, api: text, reasons: [text], jobs, channels, usage: usageOf([5]) };
  return agentsSheet(listOf([agentOf("box/default", fields)]), [{ host: "off", status: "unreachable", problem: text }]);
};

test.each(Object.keys(writers))(
  "in %s, any text of an agent adds no element, and cost is called an estimate",
  (format) => {
    const texts = [...awkward.slice(0, 60), "a\\|b", "a|`|b"].map((text) => text.replaceAll("\n", "|"));
    const [plain, ...others] = readAs(format, ["plain", ...texts].map(agentWith));
    texts.forEach((text, index) => expect(others[index].shape, text).toEqual(plain.shape));
    expect(plain.text).toContain("Hermes's estimate");
  },
);

test("a comment about 3,000 agents stays under GitHub's limit, and keeps its totals", () => {
  const fields = { usage: usageOf([1e6], 1), reasons: ["x".repeat(200)] };
  const comment = markdownOf(
    agentsSheet(listOf(Array.from({ length: 3000 }, (_, n) => agentOf(`box${n}/a`, fields))), []),
  );
  expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  expect(comment).toMatch(/\$3,000\.00[^]*more agents did not fit/);
});

test("on a terminal, a host's text cannot move the cursor or pass for another host's verdict", () => {
  for (const text of awkward) {
    const changes = [{ kind: "keys", item: text, key: text, action: "add", cause: "edited", diff: text }];
    const sheet = driftSheet([{ host: "box", status: "drifted", changes, notes: [text], problem: text }]);
    const printed = printable(driftText(sheet));
    expect(printed).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u);
    expect(printed.split("\n").filter((line) => !line.startsWith("  "))).toEqual(["box: drifted", "1 drifted"]);
  }
});

const key = { kind: "keys", item: "/h/profiles/coder/config.yaml", profile: "coder", action: "change" };
const mixed = driftSheet([
  { host: "a", status: "clean", changes: [], notes: [] },
  { host: "b", status: "unreachable", changes: [], notes: [], problem: "no answer" },
  {
    host: "c",
    status: "drifted",
    notes: [],
    changes: [
      { ...key, key: "model.default", cause: "edited", observed: "x", declared: "y" },
      { ...key, key: "approvals.mode", cause: "pending", observed: "off", declared: "smart" },
    ],
  },
]);

test.each(Object.keys(writers))(
  "drift in %s names profile and key, and tells an edit from a pending change",
  (format) => {
    const [{ text }] = readAs(format, [mixed]);
    expect(text).toContain('model.default  "x" => "y"  (changed on the host)  [profile coder]');
    expect(text).toContain('approvals.mode  "off" => "smart"  (not applied yet)  [profile coder]');
  },
);

test("in JUnit, a host that was not seen is an error and never a pass", () => {
  expect(readAs("junit", [mixed])[0].totals).toMatchObject({ tests: "3", failures: "1", errors: "1" });
});

test.each([
  { when: "a thousand hosts each differ in their own way", hosts: 1000, lines: 20, says: "did not fit here" },
  { when: "one file differs in every line", hosts: 1, lines: 50_000, says: "more lines" },
])("a comment stays under GitHub's limit when $when", ({ hosts, lines, says }) => {
  const drifted = Array.from({ length: hosts }, (_, index) => {
    const diff = `+${"語".repeat(400)}\n`.repeat(lines);
    const changes = [{ kind: "file", item: `file${index}`, action: "change", cause: "edited", diff }];
    return { host: `box${index}`, status: "drifted", changes, notes: [] };
  });
  const comment = markdownOf({ ...driftSheet(drifted), notes: [{ heading: "Restarts", lines: ["the last word"] }] });
  expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  expect(comment).toContain(says);
  expect(comment).toContain("the last word");
});
