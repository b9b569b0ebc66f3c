import type { Inventory, InventoryHost } from "../../inventory/load.js";
import { ensureStacks } from "../../pulumi/engine/pulumi.js";
import type { Options, Report } from "../run.js";
import { select } from "../selection.js";

/** The stack itself, the Fleet and the provider. */
const resourcesBesideHosts = 3;

/** How to split a rollout over CI jobs, as lines of NAME=VALUE. */
export async function run(options: Options & { emptied?: boolean }): Promise<Report> {
  const { inventory, hosts } = select(options);
  const names = (wanted: (host: InventoryHost) => unknown): string[] => hosts.filter(wanted).map(({ name }) => name);
  const lists = {
    canaries: names(({ spec }) => spec.canary),
    away: names(({ spec }) => spec.mayBeAway),
    ...(options.emptied && { emptied: await emptiedStacks(inventory) }),
  };
  const stacks = [...new Set(hosts.map(({ stack }) => stack))];
  const lines = Object.entries(lists).map(([name, list]) => `${name}=${list.join()}`);
  return { exitCode: 0, text: [`stacks=${JSON.stringify(stacks)}`, ...lines].join("\n"), json: { stacks, ...lists } };
}

async function emptiedStacks({ root, stacks, hosts }: Inventory): Promise<string[]> {
  const sizes = await ensureStacks(root, []);
  const unused = stacks.map(({ name }) => name).filter((name) => !hosts.some(({ stack }) => stack === name));
  return unused.filter((name) => (sizes.get(name) ?? 0) > resourcesBesideHosts);
}
