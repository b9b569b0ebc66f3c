import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { hasPlainConfig, hasStockProgram } from "../../../src/pulumi/inline/eligible.js";
import { Project } from "../../support/project.js";

function projectWith(edits) {
  const project = new Project();
  onTestFinished(() => project.remove());
  for (const [path, edit] of Object.entries(edits))
    project.write(path, edit(readFileSync(join(project.root, path), "utf8")));
  return project;
}

const program = (edit) => ({ "stacks/index.js": edit });
const settings = (edit) => ({ "Pulumi.yaml": edit });

test.each([
  { when: "it is as init wrote it", edits: {}, isStock: true },
  {
    when: "it was reformatted on Windows",
    edits: program(() => "\ufeff// Ours.\r\nimport {Fleet} from 'hermes-fleet'\r\nnew Fleet()\r\n"),
    isStock: true,
  },
  { when: "the fleet is commented out", edits: program((text) => text.replace("new", "// new")) },
  { when: "the fleet has a name", edits: program((text) => text.replace("Fleet()", 'Fleet("x")')) },
  { when: "it does more", edits: program((text) => `${text}process.exit();\n`) },
  { when: "it is missing", edits: settings((text) => text.replace("index.js", "gone.js")) },
  { when: "the provider is elsewhere", edits: settings((text) => text.replace(/path: .*/, "path: stacks")) },
  { when: "there is a policy plugin", edits: settings((text) => `${text}  analyzers: [{ name: a, path: a }]\n`) },
  { when: "Pulumi is configured", edits: settings((text) => `${text}config: { "pulumi:tags": {} }\n`) },
])("whether the program is the stock one when $when", ({ edits, isStock = false }) => {
  expect(hasStockProgram(projectWith(edits).root)).toBe(isStock);
});

test("a project that pins another copy of hermes-fleet has its program run by the engine", () => {
  const project = projectWith({});
  rmSync(join(project.root, "node_modules/hermes-fleet"));
  mkdirSync(join(project.root, "node_modules/hermes-fleet/bin"), { recursive: true });
  project.write("node_modules/hermes-fleet/package.json", '{ "name": "hermes-fleet" }');
  expect(hasStockProgram(project.root)).toBe(false);
});

test.each([
  { adds: "encryptionsalt: v1:abc\n", isPlain: true },
  { adds: "  hermes-fleet:key: { secure: v1:abc }\n", isPlain: false },
  { adds: "  pulumi:disable-default-providers: ['*']\n", isPlain: false },
  { adds: "environment: [shared]\n", isPlain: false },
])("whether a stack's file with $adds needs no engine", ({ adds, isPlain }) => {
  const file = "stacks/Pulumi.linux.yaml";
  expect(hasPlainConfig(projectWith({ [file]: (text) => text + adds }).root, file)).toBe(isPlain);
});
