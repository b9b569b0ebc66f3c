import { z } from "zod";
import type { HostSpec } from "../../components/host-spec.js";
import { checks } from "./checks.js";
import { type MergedHost, mergeHosts } from "./hosts.js";
import { Problems } from "./problems.js";
import { readSections } from "./sections.js";
import { assignStacks, type Stack } from "./stacks.js";
import { descend, type MapNode, placeAt } from "./tree.js";
import { validate } from "./validate.js";

export { InventoryError, type Problem } from "./problems.js";
export type { Stack } from "./stacks.js";

/** The top-level keys beside `defaults`, `groups` and `hosts`. A key added here appears on `Inventory`. */
export const settingsSchema = z.strictObject({
  sshConfig: z.string().min(1).optional().describe("An ssh config file to use instead of your own, as `ssh -F`."),
});

export interface Inventory extends z.output<typeof settingsSchema> {
  root: string;
  hosts: InventoryHost[];
  stacks: Stack[];
}

export interface InventoryHost {
  name: string;
  groups: string[];
  stack: string;
  spec: HostSpec;
  /**
   * The line that set the winning value, or else its nearest parent. The file is relative to the project.
   * Give the path as a list when a key in it contains a dot.
   */
  locate(keyPath: string | readonly (string | number)[]): { file: string; line: number } | undefined;
}

/** Reads, merges and checks the project's inventory. Throws an `InventoryError` that holds every problem found. */
export function loadInventory(root: string): Inventory {
  const problems = new Problems();
  const sections = readSections(root, Object.keys(settingsSchema.shape), problems);
  const settings = validate(settingsSchema, sections.settings, problems);
  const merged = mergeHosts(sections, problems);
  const groups = sections.complete ? [...sections.groups.keys()] : undefined;
  const { stacks, stackOf } = assignStacks(root, merged, groups, problems);
  checkAcrossHosts(merged, problems);
  problems.throwIfAny();

  const hosts = merged.map(({ name, groups, spec, tree }): InventoryHost => {
    const stack = stackOf.get(name);
    if (!spec || !stack) throw new Error(`Host ${name} was rejected, but no problem was recorded.`);
    return { name, groups, stack, spec, locate: locator(tree) };
  });
  return { ...settings, root, hosts, stacks };
}

function checkAcrossHosts(hosts: MergedHost[], problems: Problems): void {
  const valid = hosts.flatMap(({ name, spec }) => (spec ? [{ name, spec }] : []));
  const trees = new Map(hosts.map(({ name, tree }) => [name, tree]));
  for (const check of checks) {
    check(valid, (host, key, message) => problems.add(placeAt(trees.get(host)!, key.split(".")), message, host));
  }
}

function locator(tree: MapNode): InventoryHost["locate"] {
  return (keyPath) => {
    const { file, line } = descend(tree, typeof keyPath === "string" ? keyPath.split(".") : keyPath).node.place;
    return { file, line };
  };
}
