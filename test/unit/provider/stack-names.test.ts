import { afterEach, beforeEach, expect, test } from "vitest";
import { backendName, listArguments, noteListed } from "../../../src/pulumi/engine/stack-names.js";
import { Folder } from "../../support/folder.js";

let folder;
beforeEach(() => (folder = new Folder()).write("Pulumi.yaml", "name: fleet\n"));
afterEach(() => folder.remove());

test.each([
  [["linux"], ["linux", "new"]],
  [["acme/linux"], ["acme/linux", "acme/new"]],
  [
    ["acme/linux", "mac"],
    ["acme/linux", "new"],
  ],
  [[], ["linux", "new"]],
])("with the stacks %j, linux and a new one are %j", (listed, names) => {
  noteListed(folder.root, listed);
  expect(["linux", "new"].map((stack) => backendName(folder.root, stack))).toEqual(names);
});

test("a stack that two organisations have is refused, until the project names its own", () => {
  expect(() => noteListed(folder.root, ["linux", "acme/linux"])).toThrow("hermes-fleet:organization");
  folder.write("Pulumi.yaml", "name: fleet\nconfig:\n  hermes-fleet:organization: acme\n");
  expect(listArguments(folder.root).slice(-2)).toEqual(["--organization", "acme"]);
  expect(backendName(folder.root, "linux")).toBe("acme/fleet/linux");
});
