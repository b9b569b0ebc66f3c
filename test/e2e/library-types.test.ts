// The published types, as an editor and a compiler read them in a project with the example's tsconfig.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { afterAll, expect, test } from "vitest";
import { checkout, Project } from "../support/project.js";

const source = `import * as fleet from "hermes-fleet";
const box = new fleet.HermesHost("box", {
  ssh: "agent@box1",
  platform: "linux-x64",
  hermes: { version: "0.19.0", method: "pypi" },
  gateway: { healthyWithin: "90s" },
  profiles: { coder: { jobs: { news: { schedule: "every 6h", workdir: "~/news" } } } },
});
export const { folder } = new fleet.Backup("nightly", { host: box, keep: 3 });
export const url = box.apiUrl;
`;

const project = new Project();
afterAll(() => project.remove());
project.write("package.json", "{}");
project.write("index.ts", source);
const index = join(project.root, "index.ts");
const { compilerOptions } = JSON.parse(readFileSync(join(checkout, "examples/library/tsconfig.json"), "utf8"));
// TypeScript 6 deprecates `moduleResolution: node`, and no longer loads @types unasked.
const asInFive = { ignoreDeprecations: "6.0", types: ["node"], typeRoots: [join(checkout, "node_modules/@types")] };
const { options } = ts.convertCompilerOptionsFromJson({ ...compilerOptions, ...asInFive }, project.root);
const editor = ts.createLanguageService({
  ...ts.sys,
  useCaseSensitiveFileNames: () => true,
  getCompilationSettings: () => options,
  getScriptFileNames: () => [index],
  getScriptVersion: () => "1",
  getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(readFileSync(path, "utf8")),
  getDefaultLibFileName: ts.getDefaultLibFilePath,
});
const program = editor.getProgram()!;
const ours = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(join(checkout, "dist")));

test("a CommonJS program compiles, and so do the types that it loads", () => {
  const errors = [program.getSourceFile(index), ...ours].flatMap((file) => ts.getPreEmitDiagnostics(program, file));
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});

// That tsconfig checks every library's types, and those of our dependencies need other settings.
test("the types import no package but Pulumi's SDK", () => {
  const imports = ours.flatMap(({ text }) => ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName));
  expect([...new Set(imports.filter((name) => !name.startsWith(".")))]).toEqual(["@pulumi/pulumi"]);
});

test.each([
  ["platform", "Checked against the host", undefined],
  ["method", "PyPI by uv or pip", '"installer"'],
  ["healthyWithin", "before it is rolled back", '"2m"'],
  ["workdir", "that the job runs in", undefined],
  ["host:", "Another resource on the same account", undefined],
  ["keep", "How many scheduled archives", "7"],
  ["apiUrl", "The base URL of the API server", undefined],
])("hovering over %s shows its description and default", (word, description, usual) => {
  const { documentation, tags = [] } = editor.getQuickInfoAtPosition(index, source.indexOf(word))!;
  expect(ts.displayPartsToString(documentation)).toContain(description);
  expect(tags.find(({ name }) => name === "default")?.text?.[0].text).toBe(usual);
});

test("every argument has a description, at any depth", () => {
  const checker = program.getTypeChecker();
  const members: ts.PropertySignature[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isPropertySignature(node)) members.push(node);
    node.forEachChild(visit);
  };
  visit(ours.find(({ fileName }) => fileName.endsWith("args.generated.d.ts"))!);
  expect(members.length).toBeGreaterThan(300);
  const bare = members.filter(({ name }) => !checker.getSymbolAtLocation(name)!.getDocumentationComment(checker)[0]);
  expect(
    bare.map(({ name }) => name.getText()),
    "give each a .describe()",
  ).toEqual([]);
});

test("the library imports the SDK by its name alone", () => {
  const bundle = readFileSync(join(checkout, "dist/bundle/index.js"), "utf8");
  expect([...new Set(bundle.match(/(?<=from ")@pulumi\/[^"]+/g))]).toEqual(["@pulumi/pulumi"]);
});
