import fc from "fast-check";
import { expect, test } from "vitest";
import { BrokenFileError, formatOf } from "../../../src/formats/index.js";
import { joinKey } from "../../../src/formats/key-path.js";
import { isMap, type Json, type JsonMap } from "../../../src/json.js";
import { askPython } from "./python.js";

const RUNS = 200;
const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns = RUNS) => fc.sample(arbitrary, { seed: 3, numRuns });
const ask = <T>(requests: object[]) => askPython<T[]>(new URL("yaml_oracle.py", import.meta.url), requests);
const parse = (text: string) => formatOf("config.yaml").parse(Buffer.from(text));
const textFrom = (units: string[], maxLength = 8) => fc.string({ unit: fc.constantFrom(...units), maxLength });

const LOOKALIKES =
  "off On y N ~ null 0755 09 0o7 0x1F 0b_ 12:30 1:60 1:2.5 1e3 1.e+3 1_000 -.5 .5 -0.0 .inf = << 2026-01-01 2026-1-1 9007199254740993".split(
    " ",
  );
const AWKWARD = [..." \n\t\"'\\#:-?,[]{}&*!|>%@`aé😀", "a long run of words that has to fold ", ": ", " #"];
const UNPRINTABLE = [..."\0\x1b\r\x7f\x85\x9f\xa0\u2028\u2029\ufeff\uffff"];

function values(text: fc.Arbitrary<string>, key: fc.Arbitrary<string>): fc.Arbitrary<Json> {
  const float = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number || 1e21);
  return fc.letrec<{ value: Json }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(text, text, fc.constantFrom(...LOOKALIKES, true, false, null), fc.integer(), float),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
}

const names = fc.constantFrom("a", "b", "c");
const anyText = textFrom([...AWKWARD, ...UNPRINTABLE]);
const anyKey = fc.oneof(anyText, fc.constantFrom(...LOOKALIKES, "__proto__", "_1"));
type Edit = [path: string[], value: Json | undefined];
const edits = fc.tuple(
  fc.array(names, { minLength: 1, maxLength: 3 }),
  fc.option(values(anyText, names), { nil: undefined, freq: 3 }),
);

/** The meaning of an edit, stated without any YAML. */
function applied(data: Json | undefined, [[name, ...below], value]: Edit): Json | undefined {
  if (name === undefined) return value;
  if (value === undefined && !(isMap(data) && name in data)) return data;
  const { [name]: old, ...others } = isMap(data) ? (data as JsonMap) : {};
  const member = applied(old, [below, value]);
  if (member !== undefined) return { ...others, [name]: member };
  return Object.keys(others).length > 0 ? others : undefined;
}

/** Our values in the oracle's terms. */
function read(text: string): unknown {
  const types = { "!!timestamp": "date", "!!int": "int", "!!float": "float", "!!binary": "bytes" };
  try {
    return JSON.parse(JSON.stringify(parse(text).values()), (_, value) => {
      const type = isMap(value) && Object.entries(types).find(([tag]) => tag in value);
      return type ? { python: type[1] } : value;
    });
  } catch (error) {
    if (error instanceof BrokenFileError) return "refused";
    throw error;
  }
}

test("reads scalars, tags, merges and mistakes as PyYAML does", () => {
  const numeric = textFrom([..."0011789_.:+-exb"], 6);
  const tagged = ["!!str 1", "!!float 1", "!!int '7'", "!!binary aGk=", "!!python/tuple [1]", "2026-01-01 1:02:03 +1"];
  const texts = [
    ...[...LOOKALIKES, ...tagged, ...sample(numeric, 1500)].map((scalar) => `k: ${scalar}\n`),
    "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  x: 0\n  <<: [*a, *b]\n'<<': 1\n",
    "on: 1\n0x10: 2\n~: 3\n? long\n: 4\n",
    "a: [\n  1,\n]\nb: {c:1, d, e: }\n",
    "%YAML 1.1\n---\na: y\n...\n",
    "a: [http://example.net/?q]\n",
    "a: &x 1\nb: &x 2\n",
    "a: x\ty\n",
    "a: 1\n: 2\n",
    'a: "x\\\n\n \n  y\\\\\n\n  z"\n',
    "a: 'x\ty' # \t\nb: |\n  \tz\n",
    ...["|", ">", "|+", "|-"].flatMap((style) =>
      ["", "\n", "\n\n", "\n  "].map((end) => `a: ${style}\n  x\n  y${end}`),
    ),
  ];
  const loaded = ask(texts.map((load) => ({ load, loader: "pyyaml" })));
  texts.forEach((text, i) => expect(read(text), text).toEqual(loaded[i]));
});

test("whatever we write, PyYAML, libyaml and ruamel read back exactly", () => {
  const cases = sample(fc.tuple(anyKey, values(anyText, anyKey), fc.constantFrom("kept: 1\n", "{kept: 1}\n")));
  const requests = cases.flatMap(([key, value, before]) => {
    const load = parse(before).edit(new Map([[joinKey([key]), value]]));
    return ["pyyaml", "libyaml", "ruamel"].map((loader) => ({ load, loader, expected: { kept: 1, [key]: value } }));
  });
  const loaded = ask(requests);
  requests.forEach(({ load, loader, expected }, i) => expect(loaded[i], `${loader}: ${load}`).toEqual(expected));
});

function expectEditsToHold(texts: string[]): string[] {
  const changes = sample(edits, texts.length);
  const edited = texts.map((text, i) => {
    const [path, value] = changes[i]!;
    try {
      return parse(text).edit(new Map([[joinKey(path), value]]));
    } catch (cause) {
      throw new Error(`${JSON.stringify(changes[i])} failed on\n${text}`, { cause });
    }
  });
  const loaded = ask<Json>([...texts, ...edited].map((load) => ({ load, loader: "pyyaml" })));
  texts.forEach((text, i) => {
    expect(read(text), text).toEqual(loaded[i]);
    expect(loaded[texts.length + i], `${text}\nbecame\n${edited[i]}`).toEqual(applied(loaded[i], changes[i]!) ?? {});
  });
  return edited;
}

test("an edit changes nothing else in a file that PyYAML wrote", () => {
  const text = textFrom(AWKWARD, 12);
  const options = fc.record({
    default_flow_style: fc.constantFrom(false, false, true, null),
    allow_unicode: fc.boolean(),
    indent: fc.constantFrom(2, 4),
  });
  const dump = fc.dictionary(names, values(text, fc.oneof(names, names, text)));
  expectEditsToHold(ask<string>(sample(fc.record({ dump, options }))));
});

test("an edit keeps the meaning and every comment of a file written by hand", () => {
  const leaves = [
    " 1",
    " off # @",
    "",
    " # @",
    " 'x # y'",
    " {}",
    " [1, 2]  # @",
    " {a: 1, b: {c: 2}, c: }",
    " {a, b: 2,}",
  ];
  const longLeaves = [
    " |\n  text",
    " >+ # @\n  text\n",
    " one\n  two",
    "\n- 1 # @\n# @\n- k: |\n    v",
    "\n  - 1\n  -",
    " { # @\n  a: 1, # @\n  b: [2, # @\n   3] # @\n  }",
  ];
  const gaps = fc.constantFrom("", "", "\n", "# @\n", "\n# @\n", "# @\n    # @\n");
  const maps = (depth: number): fc.Arbitrary<string> => {
    const leaf = fc.constantFrom(...leaves, ...longLeaves);
    const nested = () => maps(depth - 1).map((map) => `\n${map}`.replace(/\n(?=.)/g, "\n  "));
    const entry = fc.tuple(names, depth ? fc.oneof(leaf, nested()) : leaf, gaps);
    const entries = fc.uniqueArray(entry, { minLength: 1, selector: ([name]) => name });
    return entries.map((all) => all.map(([name, value, gap]) => `${name}:${value}\n${gap}`).join(""));
  };
  const savings = fc.constantFrom<(text: string) => string>(
    (text) => text,
    (text) => text.trimEnd(),
    (text) => `# @\n---\n${text}`,
    (text) => text.replaceAll("\n", "\r\n"),
  );
  const texts = sample(fc.tuple(maps(2), savings)).map(([map, save]) =>
    save(map).replace(/@/g, (_, at) => `note${at}`),
  );
  const notes = (text: string) => (text.match(/# note\d+/g) ?? []).sort();
  expect(expectEditsToHold(texts).map(notes)).toEqual(texts.map(notes));
});
