import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { formatOf } from "../../../src/formats/index.js";
import { YamlSource } from "../../../src/formats/yaml-read.js";
import { pruneHistory } from "../../../src/pulumi/engine/history.js";
import { box, complaints, project } from "../../unit/inventory/project.js";

test("a config can be edited any number of times", () => {
  const bytes = Buffer.from(Array.from({ length: 2000 }, (_, index) => `key${index}: 1\n`).join(""));
  const file = formatOf("config.yaml").parse(bytes);
  const source = new YamlSource(bytes.toString());
  for (let count = 0; count < 200; count++) source.entries(source.syntax.root);
  expect(file.edit(new Map([["key0", 2]]))).toMatch(/^key0: 2\n/);
});

test("a large config without aliases is not blamed for them", () => {
  const list = `list: [${"1,".repeat(210_000)}1]\n`;
  expect(formatOf("config.yaml").parse(Buffer.from(list)).get("list")).toHaveLength(210_001);
});

test.each([
  ["lists", (index) => `[*a${index}, *a${index}]`],
  ["merges", (index) => `{ x: { <<: *a${index} }, y: { <<: *a${index} } }`],
])("padding a config does not let its %s multiply further", (_, twice) => {
  const levels = Array.from({ length: 17 }, (_, index) => `k${index + 1}: &a${index + 1} ${twice(index)}\n`);
  const text = `k0: &a0 { x: 1 }\n${levels.join("")}# ${"x".repeat(4_000_000)}\n`;
  expect(() => new YamlSource(text)).toThrow("aliases multiply");
});

test("a persona or an inline file that a host could not give back is refused by check", () => {
  const text = "a".repeat(4_300_000);
  expect(complaints({ "big.md": text, "inventory/fleet.yaml": box("persona: big.md") })).toEqual([
    expect.stringContaining("big.md is larger than the limit of 4 MB"),
  ]);
  expect(complaints(box(`files: { ~/big: { content: ${text} } }`))).toEqual([expect.stringContaining("limit of 4 MB")]);
});

test("a file backend keeps the history of a stack's last 20 updates", () => {
  const stamps = Array.from({ length: 23 }, (_, index) => `17000000000000000${10 + index}`);
  const names = {
    history: stamps.flatMap((stamp) => [`a.1-${stamp}.history.json`, `a.1-${stamp}.checkpoint.json`]),
    backups: stamps.flatMap((stamp) => [`a.1.${stamp}.json`, `a.1.${stamp}.json.attrs`]),
  };
  const folderOf = (part) => `state/.pulumi/${part}/f/a.1`;
  const files = Object.entries(names).flatMap(([part, all]) => all.map((name) => [`${folderOf(part)}/${name}`, ""]));
  const root = project({ ...Object.fromEntries(files), "Pulumi.yaml": "name: f\nbackend: { url: file://./state }\n" });
  pruneHistory(root, "a.1");
  for (const [part, all] of Object.entries(names)) {
    expect(readdirSync(join(root, folderOf(part))).sort()).toEqual(all.slice(6).sort());
  }
});
