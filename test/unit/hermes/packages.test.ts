import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { addedPackages } from "../../../components/hermes/host/added-packages.js";
import { box, complaints, load } from "../inventory/project.js";

const commit = "a".repeat(40);
const on022 = `version: 0.22.2, method: installer, commit: ${commit}`;
const files = (keys: string) => ({ "inventory/fleet.yaml": box(keys) });

function render(keys: string) {
  const inventory = load(files(keys));
  return targetIn(inventory, inventory.hosts[0]!);
}

test("the order of packages and the spaces in them do not make another release", () => {
  const { release } = render(`hermes: { packages: ["rich == 14.1.0", " httpx [http2, socks] >= 0.28, <1 "] }`);
  expect(release!.options).toEqual({ packages: ["httpx[http2,socks]>=0.28,<1", "rich==14.1.0"] });
});

test("only a package manager needs the plugin that keeps them", () => {
  const enabled = (hermes: string) =>
    render(`hermes: { ${hermes} }`).keys?.["/home/agent/.hermes/config.yaml"]?.[
      "plugins.enabled[hermes-fleet-packages]"
    ];
  expect([`${on022}, packages: [rich]`, on022, "packages: [rich]"].map(enabled)).toEqual([true, undefined, undefined]);
});

test.for([
  ["hermes: { packages: ['rich=14'] }", "must be a package's name"],
  ["hermes: { packages: ['--index-url=http://a'] }", "must be a package's name"],
  ["hermes: { packages: ['a @ https://example.net/a.whl'] }", "must be a package's name"],
  ['hermes: { packages: ["rich\\nother"] }', "must be a package's name"],
  ["hermes: { packages: ['rich httpx'] }", "must be a package's name"],
  ["hermes: { packages: [My_Tool, my-tool==1] }", "names my-tool twice"],
  ["hermes: { packages: ['Hermes_Agent[all]'] }", "names Hermes itself"],
  [`hermes: { method: docker, image: a@sha256:${"a".repeat(64)}, packages: [rich] }`, "cannot be added to an image"],
  [
    `hermes: { ${on022}, packages: [rich] }\nconfig: { plugins: { enabled: [a] } }`,
    "owned whole beside hermes.packages",
  ],
  [`plugins: { notes: { catalog: true, commit: ${commit} } }`, "needs Hermes 0.22.0 or later"],
  [`hermes: { ${on022} }\nplugins: { notes: { catalog: true } }`, "commit"],
])("refuses %s", ([keys, message]) => {
  expect(String(complaints(files(keys)))).toContain(message);
});

test.for([
  ["one", "Name: Roman", [], ["roman"]],
  ["one that is declared", "Name: My_Tool", ["my-tool>=1"], []],
  ["what another brought along", "Name: rich\nRequires-Dist: Pygments (>=2)\nName: pygments", [], ["rich"]],
  ["an optional dependency", "Name: a\nRequires-Dist: b; extra == 'x'\nName: b", [], ["a", "b"]],
  ["Hermes itself, updated by hand", "Name: hermes-agent", [], []],
] as const)("packages added by hand: %s", ([, metadata, declared, named]) => {
  expect(addedPackages(metadata, [...declared])).toEqual(named);
});
