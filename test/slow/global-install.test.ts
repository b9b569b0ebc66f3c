import { afterAll, expect, test } from "vitest";
import { examplesOf } from "../support/doc-examples.js";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";

const folder = new Folder();
afterAll(() => folder.remove());

test("the documented global install from a git URL gives a working command", { timeout: 600_000 }, async () => {
  const line = examplesOf("docs/getting-started.md").find((one) => one.startsWith("npm install --global"));
  folder.env.npm_config_prefix = folder.root;
  await exits(0, folder.run("sh", "-c", line.replace("GIT_URL", `git+file://${checkout}`)));
  expect((await exits(0, folder.run(`${folder.root}/bin/hermes-fleet`, "--help"))).stdout).toContain("drift");
});
