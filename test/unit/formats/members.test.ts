import fc from "fast-check";
import { expect, test } from "vitest";
import { formatOf } from "../../../src/formats/index.js";
import { memberKey } from "../../../src/formats/members.js";

const parse = (text: string) => formatOf("config.yaml").parse(Buffer.from(text));
const name = fc.constantFrom("a", "b", "on", "007", "web-search");

test("owning some members of a list leaves the others, in their order", () => {
  fc.assert(
    fc.property(fc.uniqueArray(name), fc.dictionary(name, fc.boolean()), (before, wanted) => {
      const edits = new Map(Object.entries(wanted).map(([member, is]) => [memberKey("plugins.enabled", member), is]));
      const after = parse(parse(`plugins:\n  enabled: ${JSON.stringify(before)}\n`).edit(edits));
      const theirs = (list: unknown) => (list as string[]).filter((member) => !(member in wanted));
      for (const [key, is] of edits) expect(after.get(key)).toBe(is);
      expect(theirs(after.get("plugins.enabled"))).toEqual(theirs(before));
    }),
    { seed: 1 },
  );
});

test("edits of one file that JSON would spell alike are not taken for each other", () => {
  const file = parse("limit: 1\nother: 2\n");
  const values = [null, undefined, 5, "5", null];
  expect(values.map((value) => parse(file.edit(new Map([["limit", value]]))).get("limit"))).toEqual(values);
});
