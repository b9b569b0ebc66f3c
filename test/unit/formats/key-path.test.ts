import fc from "fast-check";
import { expect, test } from "vitest";
import { joinKey, splitKey } from "../../../src/formats/key-path.js";

test.each([
  [["model", "base_url"], "model.base_url"],
  [["providers", "api.example.net", "url"], 'providers."api.example.net".url'],
  [["", 'a"b'], '""."a\\"b"'],
])("spells %j as %s", (path, key) => {
  expect(joinKey(path)).toBe(key);
  expect(splitKey(key)).toEqual(path);
});

test.each(["", "a..b", "a.", "a b", '"a'])("refuses %j", (key) => {
  expect(() => splitKey(key)).toThrow("is not a dotted key");
});

test("any path comes back from its key", () => {
  const segment = fc.oneof(fc.string(), fc.string({ unit: "binary" }));
  const paths = fc.array(segment, { minLength: 1 });
  fc.assert(
    fc.property(paths, (path) => void expect(splitKey(joinKey(path))).toEqual(path)),
    { seed: 1 },
  );
});
