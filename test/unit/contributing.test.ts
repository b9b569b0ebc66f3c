import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("CONTRIBUTING.md quotes the code as it is", () => {
  const excerpts = [...read("CONTRIBUTING.md").matchAll(/```ts\n\/\/ (\S+)\n([^]*?)```/g)];
  expect(excerpts).not.toEqual([]);
  for (const [, path, excerpt] of excerpts) {
    for (const part of excerpt.split(/^ *\/\/ \.\.\.\n/m)) expect(read(path)).toContain(part);
  }
});
