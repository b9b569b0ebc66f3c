import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { pages } from "../support/doc-examples.js";
import { checkout } from "../support/project.js";

const proseOf = (file: string): string => readFileSync(file, "utf8").replace(/^```[^]*?^```/gm, "");

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (file: string): string[] =>
  [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page: string): string[] =>
  [...proseOf(join(checkout, page)).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link!);

function isBroken(page: string, link: string): boolean {
  const [path, anchor] = link.split("#");
  const file = path ? join(checkout, dirname(page), path) : join(checkout, page);
  return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
}

test.each([...pages, "CHANGELOG.md"])("the links of %s lead to a file, and to a heading in it", (page) => {
  expect(linksOf(page).filter((link) => isBroken(page, link))).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md");
  expect(pages.filter((page) => page !== "README.md" && !linked.includes(page))).toEqual([]);
});
