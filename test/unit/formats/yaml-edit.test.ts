import { expect, test } from "vitest";
import { BrokenFileError, formatOf } from "../../../src/formats/index.js";
import type { Json } from "../../../src/json.js";

const parse = (text: string | Buffer) => formatOf("/home/ada/.hermes/config.yaml").parse(Buffer.from(text));
const edit = (text: string, edits: Record<string, Json | undefined>) =>
  parse(text).edit(new Map(Object.entries(edits)));

test.each<[when: string, before: string, edits: Record<string, Json | undefined>, after: string]>([
  [
    "the file is new",
    "",
    { "model.default": "m", "approvals.mode": "off" },
    'model:\n  default: "m"\napprovals:\n  mode: "off"\n',
  ],
  ["the file is all comments", "# one\n\n# two", { a: 1 }, "# one\n\n# two\na: 1\n"],
  ["Hermes saved an empty map", "{}\n", { "a.b": 1 }, "a:\n  b: 1\n"],
  ["the document is empty", "--- # top\n", { a: 1 }, "--- \na: 1\n# top\n"],
  ["the value is already right", "a:   yes # ok", { a: true, gone: undefined }, "a:   yes # ok"],
  ["a comment stands beside the key", "# up\na: 1   # why\nb:  2\n", { a: 3 }, "# up\na: 3   # why\nb:  2\n"],
  [
    "the parent is a string",
    "model: x # old\nb: 1\n",
    { "model.default": "y" },
    'model: # old\n  default: "y"\nb: 1\n',
  ],
  ["the parent is empty", "a:\nb: 1\n", { "a.on": 1 }, 'a:\n  "on": 1\nb: 1\n'],
  ["the parent is {}", "a: {}\n", { "a.b": [] }, "a:\n  b: []\n"],
  [
    "the file indents by four",
    "a:\n    b: 1\n\n# c\nc: 2\n",
    { "a.d": 1e21 },
    "a:\n    b: 1\n    d: 1.0e+21\n\n# c\nc: 2\n",
  ],
  [
    "a list is not indented",
    "a:\n- x # first\n- y\nb:\n- z\n",
    { a: [{ k: 1, l: 2 }] },
    "a:\n  # first\n  - k: 1\n    l: 2\nb:\n- z\n",
  ],
  ["Windows saved it", "\ufeffa: 1\r\n# c\r\n", { "b.c": 2 }, "\ufeffa: 1\r\nb:\r\n  c: 2\r\n# c\r\n"],
  [
    "the map is in flow style",
    "a: { x: 1, y: 2, z: 3 }\n",
    { "a.x": undefined, "a.y": "n", "a.w": [1] },
    'a: { y: "n", z: 3, w: [1] }\n',
  ],
  ["a map loses its last key", "a:\n  b:\n    c: 1 # note\nd: {}\n", { "a.b.c": undefined }, "# note\nd: {}\n"],
  ["a map's only key is exchanged", "a:\n  b: 1\nz: 1\n", { "a.b": undefined, "a.c": 2 }, "a:\n  c: 2\nz: 1\n"],
  ["a value gives way to a map", "a: 1\n", { "a.b": 2, a: undefined }, "a:\n  b: 2\n"],
  [
    "a block scalar is above a removed key",
    "a: |\n  text\nb:\n  c: 1\n  # note\n",
    { "b.c": undefined },
    "a: |\n  text\n# note\n",
  ],
  ["a block scalar ends the file with no newline", "a: |\n  text", { b: 1 }, "a: |-\n  text\nb: 1\n"],
  [
    "the key is a chat ID",
    "p:\n  1234567890123456789: a\n",
    { "p.1234567890123456789": "b" },
    'p:\n  1234567890123456789: "b"\n',
  ],
  ["the map is an alias", "a: &x {k: 1, 2: off}\nb: *x\n", { "b.k": 2 }, 'a: &x {k: 1, 2: off}\nb: {"k": 2, 2: off}\n'],
  ["the key is inherited", "a: &x {k: 1}\nb:\n  <<: *x\n", { "b.k": 2 }, "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"],
  ["PyYAML shared a list", "a: &id001\n- 1\nb: *id001\n", { a: [2] }, "a:\n  - 2\nb: [1]\n"],
])("edits when %s", (_, before, edits, after) => {
  expect(edit(before, edits)).toBe(after);
});

test.each<[when: string, before: string, edits: Record<string, Json | undefined>]>([
  ["an alias would follow the change", "a: &x {k: 1}\nb: *x\n", { "a.k": 2 }],
  ["an alias would lose its anchor", "a: &x 1\nb: *x\n", { a: undefined }],
  ["an inherited key would stay", "a: &x {k: 1}\nb: {<<: *x, k: 2, l: 3}\n", { "b.k": undefined }],
])("refuses an edit when %s", (_, before, edits) => {
  expect(() => edit(before, edits)).toThrow(/without changing other keys/);
});

test("an edit leaves the parsed file as it was", () => {
  const file = parse("a: 1\n");
  file.edit(new Map([["a", 2]]));
  expect([file.get("a"), file.edit(new Map([["b", 2]]))]).toEqual([1, "a: 1\nb: 2\n"]);
});

test("finds only keys that the file has", () => {
  const file = parse("a: text\nday: 2026-01-01\nid: 1234567890123456789\nnothing:\n");
  expect(["a.length", "constructor", "nothing"].map((key) => file.get(key))).toEqual([undefined, undefined, null]);
  expect([file.get("day"), file.get("id")]).toEqual([
    { "!!timestamp": "2026-01-01" },
    { "!!int": "1234567890123456789" },
  ]);
});

const runaway = Array.from({ length: 30 }, (_, i) => `k${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join(", ");

test.each<[when: string, text: string | Buffer, line: number, reason: RegExp]>([
  ["a quote is left open", 'a: 1\nb: "hunter2\nc: 2\nd: 3\n', 2, /quote/],
  ["a bracket is left open", "a: 1\nb: [hunter2\nc: 2\n", 2, /bracket/],
  ["a value holds a colon", "a: 1\nb: hunter2: x\n", 2, /colon/],
  ["a tab indents", "a:\n\tb: hunter2\n", 2, /tab/],
  ["a tab follows the colon", "a: 1\nb:\thunter2\n", 2, /tab/],
  ["a key appears twice", "hunter2: 1\nb: 2\n'hunter2': 3\n", 3, /twice/],
  ["it was saved as Latin-1", Buffer.from("a: 1\nb: hunter2\xe9\n", "latin1"), 2, /UTF-8/],
  ["the top is a list", "# c\n- hunter2\n", 2, /not a map/],
  ["there are two documents", "a: 1\n---\nb: hunter2\n", 2, /second/],
  ["a value starts with a star", "a: *hunter2\n", 1, /alias/],
  ["a value starts with !", "a: !hunter2 x\n", 1, /tag/],
  ["a terminal's escape was pasted", "a: 1\nb: \x1b[0mhunter2\n", 2, /control/],
  ["a date does not exist", "a: 2026-02-30\n", 1, /date/],
  ["an alias holds itself", "a: &x [*x]\n", 1, /own anchor/],
  ["aliases multiply", `{k0: &a0 x, ${runaway}}`, 1, /too many/],
])("names the line, and none of its text, when %s", (_, text, line, reason) => {
  const message = expect.not.stringContaining("hunter2");
  expect(() => parse(text)).toThrow(BrokenFileError);
  expect(() => parse(text)).toThrow(expect.objectContaining({ line, reason: expect.stringMatching(reason), message }));
});
