import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generate } from "../../../scripts/generate.d/index.js";

test.each(Object.entries(await generate()))("%s matches the zod schemas", (path, text) => {
  expect(readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8"), "run scripts/generate").toBe(text);
});
