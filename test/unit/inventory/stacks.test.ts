import { describe, expect, test } from "vitest";
import { type HostFilter, selectHosts } from "../../../src/inventory/select.js";
import { complaints, defaults, type Files, load } from "./project.js";

const fleet = `${defaults}groups: { edge: , spare: }
hosts:
  box1: { ssh: box1 }
  box2: { ssh: box2, groups: [edge] }
  studio: { ssh: studio, platform: darwin-arm64, groups: [edge] }
`;

function withStacks(stacks: Record<string, string>): Files {
  const files = Object.entries(stacks).map(([name, line]) => [`stacks/Pulumi.${name}.yaml`, `config:\n  ${line}\n`]);
  return { "inventory/fleet.yaml": fleet, ...Object.fromEntries(files) };
}

const stacksOf = (files: Files) => load(files).hosts.map(({ stack }) => stack);

describe("stacks", () => {
  test("are listed with their files, and take hosts by platform", () => {
    expect(load(fleet).stacks).toEqual([
      { name: "linux", file: "stacks/Pulumi.linux.yaml" },
      { name: "macs", file: "stacks/Pulumi.macs.yaml" },
    ]);
    expect(stacksOf(withStacks({}))).toEqual(["linux", "linux", "macs"]);
  });

  test("lie beside Pulumi.yaml when it names no folder", () => {
    const files = { "Pulumi.yaml": "name: a", "Pulumi.all.yaml": 'config: { "hermes-fleet:hosts": "*" }' };
    expect(stacksOf({ ...withStacks({}), ...files })).toEqual(["all", "all", "all"]);
  });

  test.each([
    ["hermes-fleet:hosts: [box1, studio]", "eu linux eu"],
    ["hermes-fleet:hosts: box2", "linux eu macs"],
    ["hermes-fleet:hosts: box1, studio", "eu linux eu"],
    [`hermes-fleet:hosts: '["box1","@edge"]'`, "eu eu eu"],
    ["hermes-fleet:hosts: '@edge,box2,@spare'", "linux eu eu"],
    ["hermes-fleet:hosts: box{1,3},future-*", "eu linux macs"],
    ["hermes-fleet:hosts: '[bx]ox*'", "eu eu macs"],
    ["hermes-fleet:hosts: box1\n  hermes-fleet:platforms: linux-x64", "eu linux macs"],
    ["hermes-fleet:token: { secure: abc }", "linux linux macs"],
    ["", "linux linux macs"],
  ])("with %j", (line, stacks) => {
    expect(stacksOf(withStacks({ eu: line })).join(" ")).toBe(stacks);
  });

  test.each<[Record<string, string>, string]>([
    [{ macs: "" }, "7: hosts.studio.platform: is in no stack; add darwin-arm64 to hermes-fleet:platforms, or the"],
    [{ linux: "" }, "in a Pulumi.<stack>.yaml (for box1 and box2)"],
    [{ eu: "hermes-fleet:platforms: darwin-arm64" }, "7: hosts.studio: is selected by the stacks eu and macs"],
    [{ a: "hermes-fleet:hosts: box1", b: "hermes-fleet:hosts: box*" }, "hosts.box1: is selected by the stacks a and b"],
    [
      { eu: "hermes-fleet:hosts: [stuido]" },
      'stacks/Pulumi.eu.yaml:2: config.hermes-fleet:hosts[0]: the inventory has no host "stuido"; did you mean "studio"?',
    ],
    [{ eu: "hermes-fleet:hosts: '@egde'" }, 'the inventory has no group "@egde"; did you mean "@edge"?'],
    [{ linux: "hermes-fleet:platforms: linux-x86" }, 'unknown platform "linux-x86"; did you mean "linux-x64"?'],
    [{ linux: "hermes-fleet:platform: linux-x64" }, 'unknown key; did you mean "hermes-fleet:platforms"?'],
    [{ linux: "hermes-fleet:hosts: { a: b }" }, "must be a list of names"],
    [{ linux: "hermes-fleet:hosts: [@edge]" }, "stacks/Pulumi.linux.yaml:2: not valid YAML: text that starts with"],
  ])("refuses %j", (stacks, message) => {
    expect(complaints(withStacks(stacks))).toEqual([expect.stringContaining(message)]);
  });
});

describe("selecting hosts", () => {
  const select = (filter: HostFilter) => selectHosts(load(withStacks({ idle: "" })), filter).map(({ name }) => name);

  test.each<[HostFilter, string]>([
    [{}, "box1 box2 studio"],
    [{ hosts: [], stacks: [] }, "box1 box2 studio"],
    [{ hosts: ["studio", "box1"] }, "box1 studio"],
    [{ hosts: ["studio,box1"] }, "box1 studio"],
    [{ hosts: ["box*", "box1"] }, "box1 box2"],
    [{ hosts: ["@edge"] }, "box2 studio"],
    [{ stacks: ["macs", "idle"] }, "studio"],
    [{ hosts: ["@edge"], stacks: ["linux"] }, "box2"],
  ])("%j", (filter, names) => {
    expect(select(filter).join(" ")).toBe(names);
  });

  test.each<[HostFilter, string, string]>([
    [{ hosts: ["box1", "stduio"] }, 'No host matches "stduio".', 'did you mean "studio"?'],
    [{ hosts: ["edge"] }, 'No host matches "edge".', 'did you mean "@edge"?'],
    [{ hosts: ["web-*"] }, 'No host matches "web-*".', "choose from box1, box2, studio and @edge."],
    [{ hosts: [""] }, 'No host matches "".', "choose from box1, box2, studio and @edge."],
    [{ stacks: ["linx"] }, 'There is no stack "linx".', 'did you mean "linux"?'],
    [{ stacks: ["idle"] }, "No host is in the stack idle.", "choose from linux and macs."],
    [
      { hosts: ["box1"], stacks: ["macs"] },
      'No host in the stack macs matches "box1".',
      "leave out --stack, or choose linux.",
    ],
  ])("refuses %j", (filter, problem, next) => {
    expect(() => select(filter)).toThrow(`${problem}\n  Next: ${next}`);
  });
});
