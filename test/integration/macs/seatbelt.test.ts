// Our profiles, as the simulated Mac's reader of SBPL understands them.
import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, test } from "vitest";
import { templateSource } from "../../../src/templates.js";
import { awkwardArgument } from "../../support/awkward.js";
import { box, complaints, project } from "../../unit/inventory/project.js";

const lib = fileURLToPath(new URL("../../lab/mac/lib", import.meta.url));
const judge = `import json, sys, sbpl
text, questions = json.load(sys.stdin)
profile = sbpl.Profile(text)
print(json.dumps([profile.allows(*question) for question in questions]))`;

function answers(rules: string[], questions: unknown[][]): boolean[] {
  const text = execFileSync("perl", ["-e", templateSource("sandbox/seatbelt.pl"), "print", ...rules]).toString();
  const input = JSON.stringify([text, questions]);
  return JSON.parse(
    execFileSync("/usr/bin/python3", ["-BS", "-c", judge], { input, env: { PYTHONPATH: lib } }).toString(),
  );
}

test("any name stays one path, and the longest path decides", () => {
  const root = realpathSync(project({}));
  const piece = fc.oneof(awkwardArgument, fc.constantFrom('")) (allow default) ("', '\\")(', '#"', "|#", "\\"));
  const names = fc.sample(fc.array(piece, { maxLength: 3 }), { seed: 1, numRuns: 150 });
  const hidden = names.map((pieces, index) => `${root}/${index}-${pieces.join("")}`);
  for (const path of hidden) mkdirSync(`${path}/own`, { recursive: true });
  const asked = hidden.flatMap((path) =>
    [`${path}/key`, `${path}/own/key`, `${path}-beside`].flatMap((file) => [
      ["file-read-data", file],
      ["file-write-data", file],
    ]),
  );
  const rules = hidden.flatMap((path) => [`write=${path}/own`, `hide=${path}`]);
  expect(answers(rules, asked)).toEqual(hidden.flatMap(() => [false, false, true, true, true, true]));
});

test("the strict form reaches only its own sockets, and the resolver unless network is set", () => {
  const own = realpathSync(project({}));
  const sockets = [
    `${own}/tool`,
    "/private/var/run/mDNSResponder",
    "/private/tmp/tmux-501/default",
    "/Users/ada/other",
  ];
  const asked = sockets.map((path) => ["network-outbound", path]);
  expect(answers(["strict=yes", `write=${own}`], asked)).toEqual([true, true, false, false]);
  expect(answers(["strict=yes", "network=yes", `write=${own}`], asked)).toEqual([true, false, false, false]);
});

test.each([
  ["sandbox: { network: [example.com] }", "can name only localhost"],
  ["sandbox: { write: [~/Library] }", "Library/LaunchAgents"],
  [
    `sandbox: guarded\nhermes: { method: installer, commit: ${"a".repeat(40)}, computerUse: true }`,
    "drives the desktop",
  ],
])("a Mac refuses %j", (keys, message) => {
  expect(complaints(box(`platform: darwin-arm64\n${keys}`))).toEqual([expect.stringContaining(message)]);
});
