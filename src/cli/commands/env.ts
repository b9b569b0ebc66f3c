import { prepareEngine } from "../../pulumi/engine/install.js";
import { engineVariables, ensureStacks, succeed } from "../../pulumi/engine/pulumi.js";
import { quote } from "../../shell.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";
import { backendName } from "../../pulumi/engine/stack-names.js";

/** For `eval "$(hermes-fleet env)"`. It also creates missing stacks, and selects the stack if there is just one. */
export async function run(options: Options): Promise<Report> {
  const { inventory, hosts } = select(options);
  const stacks = options.stack ?? [...new Set(hosts.map(({ stack }) => stack))];
  const fetched = await prepareEngine(inventory.root);
  await ensureStacks(
    inventory.root,
    inventory.stacks.filter(({ name }) => stacks.includes(name)),
  );
  if (stacks.length === 1) await succeed(inventory.root, ["stack", "select", backendName(inventory.root, stacks[0]!)]);
  const variables = { ...engineVariables(), ...(fetched && { PATH: process.env.PATH! }) };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${quote(value)}`);
  return { exitCode: 0, text: exports.join("\n"), json: { variables, stacks } };
}
