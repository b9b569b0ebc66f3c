import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SourceFile } from "../../../src/inventory/edit/source-file.js";

function withSet(text: string, path: string, value) {
  const source = new SourceFile(text);
  source.set(path.split("."), value);
  return source.edited();
}

test.each([
  ["hosts: {}\n# later\n", "hosts.b", { ssh: "a@b" }, "hosts:\n  b: { ssh: a@b }\n# later\n"],
  ["hosts:\n", "hosts.b", { ssh: "b" }, "hosts:\n  b: { ssh: b }\n"],
  [
    "hosts:\r\n  a:\r\n    ssh: a # first\r\n",
    "hosts.b",
    { ssh: "b" },
    "hosts:\r\n  a:\r\n    ssh: a # first\r\n  b: { ssh: b }\r\n",
  ],
  [
    "hosts:\n  a: { ssh: a } # one\n",
    "hosts.a.config.x",
    "off",
    'hosts:\n  a: { ssh: a, config: { x: "off" } } # one\n',
  ],
  ["hosts:\n  a:\n    x: 1 # why\n    z: 2\n", "hosts.a.x", ["b"], "hosts:\n  a:\n    x: [b] # why\n    z: 2\n"],
  [
    "hosts:\n  a:\n    x:\n      - 1\n      - 2\n    # on z\n    z: 2\n",
    "hosts.a.x",
    3,
    "hosts:\n  a:\n    x: 3\n    # on z\n    z: 2\n",
  ],
  ["hosts:\n  a:\n    x: |\n      one\n    z: 2\n", "hosts.a.x", "a\nb", 'hosts:\n  a:\n    x: "a\\nb"\n    z: 2\n'],
  [
    "x-c: &c { k: 1 }\nhosts:\n  a: { env: *c }\n",
    "hosts.a.env.B",
    "1",
    'x-c: &c { k: 1 }\nhosts:\n  a: { env: { <<: *c, B: "1" } }\n',
  ],
])("in %j, sets %s", (text, path, value, expected) => {
  expect(withSet(text, path, value)).toBe(expected);
});

test("any value is read back as it was, by YAML 1.1 too", () => {
  const text = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom("no", "~", "1e3", "0o7", "*a", "a: b", "a, b", "#", "\u0085", "null"),
  );
  const value = fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text), fc.record({ key: text }));
  fc.assert(
    fc.property(value, fc.constantFrom("hosts:\n  a: { x: 1 }\n", "hosts:\n  a:\n    z: 1\n"), (x, before) => {
      const after = withSet(before, "hosts.a.x", x);
      for (const version of ["1.1", "1.2"] as const) expect(parse(after, { version }).hosts.a.x).toEqual(x);
    }),
    { seed: 20, numRuns: 200 },
  );
});
