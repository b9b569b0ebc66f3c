import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { envValueProblem, survivesLineParser } from "../../../src/formats/env-value.js";
import { formatOf } from "../../../src/formats/index.js";
import type { Json } from "../../../src/json.js";
import { askPython } from "./python.js";

const sample = <T>(arbitrary: fc.Arbitrary<T>) => fc.sample(arbitrary, { seed: 5, numRuns: 300 });
const parse = (text: string) => formatOf("/home/ada/.hermes/.env").parse(Buffer.from(text));
const edit = (text: string, edits: Record<string, Json | undefined>) =>
  parse(text).edit(new Map(Object.entries(edits)));

test.each<[when: string, before: string, edits: Record<string, Json | undefined>, after: string]>([
  ["the file is new", "", { A: "x", B: 8642, C: "a b#c", D: "it's" }, "A=x\nB=8642\nC='a b#c'\nD=\"it's\"\n"],
  ["a name is set twice", "A=1\n# c\nB=${A}\nA=2\n", { A: "3" }, "A=3\n# c\nB=${A}\n"],
  ["a comment stands beside it", "export A=1 # why\n", { A: "2" }, "# why\nexport A=2\n"],
  ["a value of several lines goes", 'A="x\nB=y"\nB=z\n', { A: undefined }, "B=z\n"],
  ["Windows saved it", "\ufeffA=1\r\nB=2", { C: "3" }, "A=1\r\nB=2\r\nC=3\r\n"],
  ["a line is padded, which Hermes would trim", "  A=1  \n  # c \n", { B: "" }, "A=1\n  # c \nB=\n"],
])("edits when %s", (_, before, edits, after) => {
  expect(edit(before, edits)).toBe(after);
});

test.each([
  ["a quote is left open", 'A=1\nB="hunter2\nC=3\n', 2],
  ["a later quote closes it", 'A=1\nB="hunter2\nC="3"\n', 2],
  ["a line is not an assignment", "\n\nB: hunter2\n", 3],
])("names the line, and none of its text, when %s", (_, text, line) => {
  expect(() => parse(text)).toThrow(expect.objectContaining({ line, message: expect.not.stringContaining("hunter2") }));
});

test("refuses a line that an earlier value would swallow", () => {
  expect(() => edit("A='x\\\\'\n", { B: "a b" })).toThrow(/another line/);
});

test("leaves a variable from the host's environment unexpanded, so that it matches no declared value", () => {
  expect(parse("A=${HOME}/x\n").get("A")).toBe("${HOME}/x");
});

test.each([
  ["A", "hunter2\n", /line break/],
  ["A", "hunter2\0", /NUL/],
  ["A", "hunter2${X}", /expands/],
  ["A", "hunter2\\", /backslash/],
  ["A_TOKEN", "hunter2é", /ASCII/],
])("refuses %s=%j without showing the value", (name, value, problem) => {
  expect(envValueProblem(name, value)).toMatch(problem);
  expect(envValueProblem(name, value)).not.toContain("hunter2");
  expect(() => edit("", { [name]: value })).toThrow(problem);
});

const lines = fc.constantFrom(
  ...["A=1", "export A = two words # c", "  B='x # \\' y'  ", 'B="a\\n\\"b\\\\c\\d" # c', "C=a#b", "C= # c", "C=", "A"],
  ...['D="one\n  A=two \nthree"', "'E'=é\u00a0", "# A=9", "", "   ", "F=\0x", "G=1\nH=${G}-${G:-d}"],
);
const files = sample(fc.tuple(fc.array(lines), fc.constantFrom("\n", "\r\n"), fc.boolean())).map(
  ([all, newline, ended]) => (all.join("\n") + (ended ? "\n" : "")).replaceAll("\n", newline),
);
const units = fc.constantFrom(..." \t\"\"''\\\\#$={}n`é😀\x0b\x1c\x85\u00a0\u2028\ufeff", "GITHUB_TOKEN=", "x");
const values = sample(fc.string({ unit: units, maxLength: 7 })).filter((value) => !envValueProblem("A", value));
const written = values.map((value, i) =>
  edit(files[i]!, { A: value, OPENAI_BASE_URL: value, B: undefined, Z: "a 'b'" }),
);
const withBom = "\ufeffA=1\nB=2\n";

let hermes: Map<string, { loaded: Record<string, string>; secondary: Record<string, string>; rewritten: boolean }>;

beforeAll(() => {
  const texts = [...new Set([...files, ...written, withBom])];
  const answers = askPython<never[]>(new URL("env_oracle.py", import.meta.url), texts);
  hermes = new Map(texts.map((text, i) => [text, answers[i]!]));
}, 120_000);

test("reads what Hermes loads", () => {
  for (const text of files) expect(parse(text).values(), text).toEqual(hermes.get(text)!.loaded);
});

test("misses the name behind a byte order mark, as Hermes does", () => {
  expect([parse(withBom).get("A"), hermes.get(withBom)!.loaded.A]).toEqual([undefined, undefined]);
});

test("Hermes loads exactly what we write, keeps the rest, and rewrites nothing", () => {
  values.forEach((value, i) => {
    const expected = { ...hermes.get(files[i]!)!.loaded, A: value, OPENAI_BASE_URL: value, B: undefined, Z: "a 'b'" };
    const { loaded, rewritten } = hermes.get(written[i]!)!;
    expect({ loaded, rewritten }, written[i]).toEqual({ loaded: expected, rewritten: false });
    expect(parse(written[i]!).values()).toEqual(loaded);
  });
});

test("knows which values a secondary profile reads exactly", () => {
  const survived = values.map((value, i) => hermes.get(written[i]!)!.secondary.OPENAI_BASE_URL === value);
  expect(values.map(survivesLineParser)).toEqual(survived);
  expect(new Set(survived).size).toBe(2);
});
