import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { loadInventory } from "../../../src/inventory/load.js";
import { writePin } from "../../../src/operations/pins/write.js";
import { project } from "../../unit/inventory/project.js";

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

const onBranch = { ...pin, branch: "release/0.19" };
const block = `${defaults}  hermes:\n    version: 0.19.0\n    commit: ${NEW} # why\n@    home: /h\nhosts: { a: { ssh: a }, b: { ssh: b } }`;
const flow = (hosts: string) => `${defaults}  hermes: { ${both}@ }\nhosts:\n  a: { ssh: a }\n${hosts}`;

// The @ marks where the branch goes.
test.each([
  { when: "defaults are a block", text: block, added: "    branch: release/0.19\n" },
  { when: "they are one line", text: flow("  b: { ssh: b }\n"), added: ", branch: release/0.19" },
  {
    when: "a PyPI host would inherit it",
    text: inPlace(shared).replace("{ ssh: b }", "{ ssh: b, hermes: { method: pypi } }") + "  a: { ssh: a@ }\n",
    added: ", hermes: { branch: release/0.19 }",
  },
])("a branch is written, and later leaves no trace, when $when", ({ text, added }) => {
  for (const newline of ["\n", "\r\n"]) {
    const [plain, branched] = ["", added].map((part) => text.replace("@", part).replaceAll("\n", newline));
    const root = project(plain);
    writePin(root, ["a", "b"], onBranch);
    expect(textOf(root)).toBe(branched);
    writePin(root, ["a", "b"], { ...pin, branch: "next" });
    expect(textOf(root)).toBe(branched.replace("release/0.19", "next"));
    writePin(root, ["a", "b"], pin);
    expect(textOf(root)).toBe(plain);
  }
});

test("a host that leaves the others' branch sets it to null", () => {
  const text = flow("  b: { ssh: b }\n").replace("@", ", branch: old");
  const root = project(text);
  writePin(root, ["a"], pin);
  expect(textOf(root)).toBe(text.replace("ssh: a", "ssh: a, hermes: { branch: null }"));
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
    { version: fc.constant("0.18.1"), commit: fc.constant("c".repeat(40)), branch: fc.constantFrom("old", null) },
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
  // Both could be taken for numbers.
  const pins = fc
    .constantFrom("0.19", undefined)
    .map((branch) => ({ version: "0.19.0", commit: "1".repeat(40), branch }));
  fc.assert(
    fc.property(
      fc.tuple(host, host, host),
      layer,
      fc.subarray(names),
      layout,
      pins,
      (hosts, group, chosen, style, numeric) => {
        const inventory = {
          defaults: { user: "agent", platform: "linux-x64", hermes: { version: "0.18.2", commit: OLD } },
          groups: { g: { hermes: group } },
          hosts: Object.fromEntries(names.map((name, index) => [name, { ssh: name, ...hosts[index] }])),
        };
        const root = project(stringify(inventory, { ...style, aliasDuplicateObjects: false }));
        const declared = () => loadInventory(root).hosts.map(({ spec }) => spec.hermes);
        const expected = declared().map((old, index) => (chosen.includes(names[index]) ? { ...old, ...numeric } : old));
        writePin(root, chosen, numeric);
        expect(declared()).toEqual(expected);
      },
    ),
    { seed: 6, numRuns: 100 },
  );
});
