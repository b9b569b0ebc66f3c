import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadInventory } from "../../../src/inventory/load.js";
import { writePin } from "../../../src/pins/write.js";
import { project } from "../inventory/project.js";

const [OLD, NEW] = ["a".repeat(40), "b".repeat(40)];
const pin = { version: "0.19.0", commit: NEW };
const defaults = `defaults:\n  user: agent\n  platform: linux-x64\n`;
const shared = `${defaults}  hermes: { version: 0.18.2, commit: ${OLD} }\nhosts:\n  b: { ssh: b }\n`;
const both = `version: 0.19.0, commit: ${NEW}`;
const inPlace = (text: string) => text.replaceAll("0.18.2", "0.19.0").replaceAll(OLD, NEW);
const textOf = (root: string, file = "fleet.yaml") => readFileSync(join(root, "inventory", file), "utf8");

test.each([
  { when: "defaults set it", text: `${shared}  a:   {ssh: a}  # mine\n` },
  {
    when: "it is quoted and commented",
    text: `${defaults}  hermes:\n    version:  "0.18.2"   # why\n    # pinned\n    commit: '${OLD}'\nhosts: { a: { ssh: a }, b: { ssh: b } }`,
  },
  { when: "Notepad saved it", text: `\ufeff${shared}  a: { ssh: a }\n`.replaceAll("\n", "\r\n") },
  { when: "a canary has its own", text: `${shared}  a: { ssh: a, hermes: { version: 0.18.2, commit: ${OLD} } }\n` },
  { when: "a host installs from PyPI", text: `${shared}  a: { ssh: a, hermes: { method: pypi, commit: null } }\n` },
  {
    when: "anchors hold it",
    text: `x-v: &v 0.18.2\nx-h: &h { version: *v, commit: ${OLD} }\n${defaults}hosts:\n  a: { ssh: a, hermes: *h }\n  b: { ssh: b, hermes: { <<: *h } }\n`,
  },
])("the whole fleet's pin changes in place when $when", ({ text }) => {
  const root = project(text);
  expect(writePin(root, ["a", "b"], pin)).toEqual(["inventory/fleet.yaml"]);
  expect(textOf(root)).toBe(inPlace(text));
  expect(writePin(root, ["a", "b"], pin)).toEqual([]);
});

test.each([
  { when: "on one line", before: "  a: { ssh: a } # c\n", after: `  a: { ssh: a, hermes: { ${both} } } # c\n` },
  {
    when: "a block, with a comment on the next host below it",
    before: "  a:\n    ssh: a # c\n\n  # about c\n  c: { ssh: c }\n",
    after: `  a:\n    ssh: a # c\n    hermes: { ${both} }\n\n  # about c\n  c: { ssh: c }\n`,
  },
  { when: "cut off with no newline", before: "  a:\n    ssh: a", after: `  a:\n    ssh: a\n    hermes: { ${both} }` },
  {
    when: "partly pinned already",
    before: "  a:\n    hermes:\n      version: 0.18.2\n    ssh: a\n",
    after: `  a:\n    hermes:\n      version: 0.19.0\n      commit: ${NEW}\n    ssh: a\n`,
  },
  {
    when: "for PyPI",
    before: "  a: { ssh: a, hermes: { method: pypi } }\n",
    after: "  a: { ssh: a, hermes: { method: pypi, version: 0.19.0 } }\n",
  },
  {
    when: "an alias that another host uses",
    before: "  c: { ssh: c, hermes: &h { home: /srv/h } }\n  a: { ssh: a, hermes: *h }\n",
    after: `  c: { ssh: c, hermes: &h { home: /srv/h } }\n  a: { ssh: a, hermes: { <<: *h, ${both} } }\n`,
  },
])("one host gets a pin of its own when its entry is $when", ({ before, after }) => {
  for (const newline of ["\n", "\r\n"]) {
    const root = project((shared + before).replaceAll("\n", newline));
    writePin(root, ["a"], pin);
    expect(textOf(root)).toBe((shared + after).replaceAll("\n", newline));
  }
});

test("a group that only the chosen hosts are in changes in its own file", () => {
  const group = `groups:\n  early: { hermes: { version: 0.18.2, commit: ${OLD} } }\n`;
  const root = project({
    "inventory/fleet.yaml": `${shared}  a: { ssh: a, groups: [early] }\n`,
    "inventory/groups.yaml": group,
  });
  expect(writePin(root, ["a"], pin)).toEqual(["inventory/groups.yaml"]);
  expect(textOf(root, "groups.yaml")).toBe(inPlace(group));
});

test.each([
  { to: "another host", rest: "  a: &a { ssh: a }\n  c: { <<: *a, ssh: c }\n" },
  { to: "another key", rest: "  a: { ssh: a, hermes: { version: &v 0.18.2 }, env: { SHOWN: *v } }\n" },
])("nothing is written when an anchor would carry the pin to $to", ({ rest }) => {
  const root = project(shared + rest);
  expect(() => writePin(root, ["a"], pin)).toThrow(/shares a YAML anchor[^]*set it by hand/);
  expect(textOf(root)).toBe(shared + rest);
});

test("whatever the layout, the chosen hosts get the pin and the others keep theirs", () => {
  const layer = fc.record(
    { version: fc.constant("0.18.1"), commit: fc.constant("c".repeat(40)) },
    { requiredKeys: [] },
  );
  const host = fc.record(
    { hermes: layer, groups: fc.subarray(["g"]), config: fc.constant({ note: "1\n2" }) },
    { requiredKeys: [] },
  );
  const layout = fc.record({
    indent: fc.integer({ min: 1, max: 4 }),
    collectionStyle: fc.constantFrom("block", "flow"),
  });
  const names = ["a", "b", "c"];
  const numeric = { version: "0.19.0", commit: "1".repeat(40) };
  fc.assert(
    fc.property(fc.tuple(host, host, host), layer, fc.subarray(names), layout, (hosts, group, chosen, style) => {
      const inventory = {
        defaults: { user: "agent", platform: "linux-x64", hermes: { version: "0.18.2", commit: OLD } },
        groups: { g: { hermes: group } },
        hosts: Object.fromEntries(names.map((name, index) => [name, { ssh: name, ...hosts[index] }])),
      };
      const root = project(stringify(inventory, { ...style, aliasDuplicateObjects: false }));
      const pins = () => loadInventory(root).hosts.map(({ spec }) => spec.hermes);
      const expected = pins().map((old, index) => (chosen.includes(names[index]) ? { ...old, ...numeric } : old));
      writePin(root, chosen, numeric);
      expect(pins()).toEqual(expected);
    }),
    { seed: 6, numRuns: 80 },
  );
});
