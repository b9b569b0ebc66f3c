// A file backend is read in place, so whatever writes it, we must find what Pulumi does.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readStacks } from "../../../src/pulumi/engine/state.js";
import { checkout, Project, stateFile } from "../../support/project.js";

test("the state reads the same after each of Pulumi's commands that rewrites it", async () => {
  const project = new Project();
  onTestFinished(() => project.remove());
  project.write(stateFile, readFileSync(join(checkout, "test/fixtures/format-1/state.json"), "utf8"));
  project.write("state/.pulumi/meta.yaml", "version: 1\n");
  const urns = async () => (await readStacks(project.root)).get("linux")?.resources?.map(({ urn }) => urn);
  const pulumi = async (...args) =>
    expect(await project.pulumi(...args, "--stack", "linux")).toMatchObject({ code: 0 });
  const all = await urns();
  const host = all.find((urn) => urn.endsWith("HermesHost::h1"));

  await pulumi("stack", "export", "--file", "exported.json");
  await pulumi("state", "delete", host, "--yes");
  expect(await urns()).toEqual(all.filter((urn) => urn !== host));
  await pulumi("stack", "import", "--file", "exported.json");
  expect(await urns()).toEqual(all);
});
