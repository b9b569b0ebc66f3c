// Pulumi's engine with a provider that does nothing: a tiny resource for each host, under our own Pulumi.yaml.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../../../test/support/project.js";
import { pulumiUp, run } from "../../support/commands.js";

const program = (hosts) => `import { CustomResource } from "@pulumi/pulumi";
for (let index = 1; index <= ${hosts}; index++) new CustomResource("idle:index:Host", "h" + index, { index });`;

export async function idleEngine(hosts) {
  const project = new Project();
  const settings = readFileSync(join(project.root, "Pulumi.yaml"), "utf8");
  const plugin = `- name: idle\n      path: ${import.meta.dirname}\n`;
  project.write("Pulumi.yaml", settings.replace(/- name: hermes-fleet[^]*/, plugin));
  project.write("stacks/index.js", program(hosts));
  project.write("state/.keep", "");
  await run(project, "pulumi", "stack", "init", "linux");
  await pulumiUp(project);
  return project;
}
