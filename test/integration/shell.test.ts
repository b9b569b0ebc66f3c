import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { quote, sh } from "../../src/shell.js";

const awkward = fc.constantFrom(..."'\"\\$`!*?[]{}()<>|&;#~=%-,. \t\r\n", "$(echo x)", "$HOME", "{a,b}", "$&", "a");
const word = fc.string({ unit: fc.oneof(awkward, awkward, fc.string({ unit: "binary", maxLength: 1 })) });
const words = fc.array(
  word.map((text) => text.replaceAll("\0", "")),
  { minLength: 1, maxLength: 30, size: "max" },
);
const seeded = { seed: 20_261_225, numRuns: 40 };

describe.each(["dash", "bash"])("in %s", (shell) => {
  const printed = (input: string) => execFileSync(shell, { input, encoding: "utf8" }).split("\0").slice(0, -1);

  test("every value and list member arrives as one word, unchanged", () => {
    fc.assert(
      fc.property(words, fc.integer(), ([first, ...rest], number) => {
        expect(printed(sh`printf '%s\\0' ${first} ${rest} ${number}`)).toEqual([first, ...rest, String(number)]);
      }),
      seeded,
    );
  });

  test("a quoted command can be quoted again", () => {
    fc.assert(
      fc.property(words, (values) => {
        expect(printed(sh`eval ${sh`printf '%s\\0' ${values}`}`)).toEqual(values);
      }),
      seeded,
    );
  });
});

test("NUL is refused, as no shell can hold it", () => {
  expect(() => quote("a\0b")).toThrow(RangeError);
});
