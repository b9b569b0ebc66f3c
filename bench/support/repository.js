// A project as a user has it: laid out by `init`, and kept in git.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { commitAll } from "../../test/support/repository.js";
import { fleet } from "./commands.js";

/** Lets `init` write everything but the inventory and what it names. */
export async function init(project, lab) {
  for (const path of ["Pulumi.yaml", "package.json", "stacks", "node_modules"]) {
    rmSync(join(project.root, path), { recursive: true });
  }
  project.env.PULUMI_HOME = join(lab.dir, "pulumi-home");
  await fleet(project, "init");
}

export function addStack(project, stack, hostNames) {
  project.write(`stacks/Pulumi.${stack}.yaml`, stringify({ config: { "hermes-fleet:hosts": hostNames } }));
}

/** A stack's first `up` adds a salt to its file, so that is committed too. */
export async function firstUp(project, ...flags) {
  commitAll(project.root);
  await fleet(project, "up", "--yes", ...flags);
  commitAll(project.root);
}
