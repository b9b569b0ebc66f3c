import { readFileSync } from "node:fs";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
const accepts = new Ajv().compile(JSON.parse(read("schema/inventory.json")));

test.each([
  ["the example fleet", read("inventory/fleet.yaml")],
  ["the example integrations", read("inventory/integrations.yaml")],
  ["part of a host in defaults", "defaults: { hermes: { version: 0.19.0 } }"],
  ["part of a host in a group", "groups: { slow: { gateway: { drainLimit: 10m } }, empty: }"],
  ["a host with only groups, and an empty one", "hosts: { a: { groups: [slow] }, b: }"],
  [
    "null for a map, a choice and a variable",
    "hosts: { a: { backups: null, domain: null, env: { A: null }, hermes: { commit: null } } }",
  ],
  [
    "bare numbers and words as variables",
    "defaults: { env: { PORT: 8642, ON: true }, profiles: { p: { env: { N: 1 } } } }",
  ],
  ["a secret", "defaults: { env: { KEY: { secret: { command: [op, read, x] } } } }"],
  ["any key of Hermes's own", "defaults: { config: { anything: { at: [all] } } }"],
  ["a path with accents", "defaults: { home: /Users/zoë }"],
  ["a place for anchors", "x-shared: { any: thing }"],
])("an editor accepts %s", (_, text) => {
  expect(accepts(parse(text)), JSON.stringify(accepts.errors)).toBe(true);
});

test.each([
  ["a misspelt section", "host: {}"],
  ["a misspelt key of a host", "hosts: { a: { platfrom: linux-x64 } }"],
  ["a misspelt nested key", "defaults: { hermes: { verison: 0.19.0 } }"],
  ["a misspelt key set to null", "groups: { g: { backup: null } }"],
  ["a misspelt source of a secret", "defaults: { env: { KEY: { secret: { enb: KEY } } } }"],
  ["an unknown platform", "hosts: { a: { platform: windows } }"],
  ["groups outside a host", "defaults: { groups: [a] }"],
  ["a commit that is cut short", "defaults: { hermes: { commit: 3ef6bbd } }"],
])("an editor marks %s", (_, text) => {
  expect(accepts(parse(text))).toBe(false);
});
