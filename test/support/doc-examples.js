import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "./project.js";

export const pages = [
  "README.md",
  "CONTRIBUTING.md",
  ...readdirSync(join(checkout, "docs")).map((name) => `docs/${name}`),
].filter((name) => name.endsWith(".md"));

/** The lines of a page's shell examples, without their comments. */
export function examplesOf(page) {
  const blocks = readFileSync(join(checkout, page), "utf8").matchAll(/^ *```(?:sh|bash|shell|console)\n([^]*?)```/gm);
  const lines = [...blocks].flatMap(([, block]) => block.split("\n"));
  return lines.map((line) => line.replace(/(^|\s+)# .*/, "").trim()).filter(Boolean);
}
