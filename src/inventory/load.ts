import * as z from "zod";
import { hostSchema, hostShapeSchema } from "../../components/host-spec.js";
import type { Host, HostSpec, Report } from "../../components/spec/feature.js";
import { catching } from "../errors.js";
import { fingerprint } from "../hash.js";
import { checks } from "./checks.js";
import { mergeHosts } from "./hosts.js";
import { enforce, policySchema, warningsOf, type Warning } from "./policy.js";
import { InventoryError, Problems } from "./problems.js";
import { rolesListedIn } from "./roles.js";
import { readSections } from "./sections.js";
import { assignStacks, type Stack } from "./stacks.js";
import { descend, originIn, placeAt, plainOf, type MapNode, type Place } from "./tree.js";
import { validate } from "./validate.js";

export { InventoryError, type Problem } from "./problems.js";

/** The top-level keys beside `defaults`, `groups`, `roles` and `hosts`. A key added here appears on `Inventory`. */
export const settingsSchema = z.strictObject({
  sshConfig: z.string().min(1).optional().describe("An ssh config file to use instead of your own, as `ssh -F`."),
  policy: policySchema.optional(),
  removed: z
    .array(z.string())
    .optional()
    .describe("Hosts that have left the inventory on purpose. `up --yes` removes no other."),
});

export interface Inventory extends z.output<typeof settingsSchema> {
  root: string;
  hosts: InventoryHost[];
  stacks: Stack[];
  /** A fingerprint of each role as it is written. */
  roles: Map<string, string>;
  /** These hosts' warnings, except those that `policy` ignores or makes errors. */
  warnings(hosts: readonly { name: string }[]): Warning[];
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
  /** Where exactly this value was set. Undefined for a default. */
  originOf(path: readonly string[]): Place | undefined;
  /** The roles that the host lists, or one of its profiles. */
  rolesOf(profile?: string): string[];
}

/** Reads, merges and checks the project's inventory. Throws an `InventoryError` that lists every problem found. */
export function loadInventory(root: string): Inventory {
  return load(root, true);
}

/** For recovery commands. If the inventory fails its checks, loads it by shape alone and returns the error too. */
export function loadForRescue(root: string): { inventory: Inventory; ignored?: InventoryError } {
  const strict = catching(InventoryError, () => load(root, true));
  return strict instanceof InventoryError ? { inventory: load(root, false), ignored: strict } : { inventory: strict };
}

function load(root: string, isStrict: boolean): Inventory {
  const problems = new Problems();
  const sections = readSections(root, Object.keys(settingsSchema.shape), problems);
  const settings = validate(settingsSchema, sections.settings, problems);
  const merged = mergeHosts(sections, problems, isStrict ? hostSchema : hostShapeSchema);
  const groups = sections.complete ? [...sections.groups.keys()] : undefined;
  const { stacks, stackOf } = assignStacks(root, merged, groups, problems);
  const valid = merged.flatMap(({ name, spec, tree }) =>
    spec ? [{ name, spec, tree, stack: stackOf.get(name) }] : [],
  );
  if (isStrict) {
    checkAcrossHosts(valid, root, problems);
    enforce(valid, settings?.policy, root, problems);
    for (const [index, name] of settings?.removed?.entries() ?? []) {
      const place = placeAt(sections.settings, ["removed", index]);
      if (sections.hosts.has(name)) problems.add(place, `lists ${name}, which is also under hosts; keep one`);
    }
  }
  problems.throwIfAny();

  const hosts = merged.map(({ name, groups, layers, spec, tree }): InventoryHost => {
    const stack = stackOf.get(name);
    if (!spec || !stack) throw new Error(`Host ${name} was rejected, but no problem was recorded.`);
    const rolesOf = (profile?: string): string[] => [...new Set(layers.flatMap((one) => rolesListedIn(one, profile)))];
    return { name, groups, stack, spec, locate: locator(tree), originOf: (path) => originIn(tree, path), rolesOf };
  });
  const warnings: Inventory["warnings"] = (chosen) => {
    const names = new Set(chosen.map(({ name }) => name));
    const hosts = valid.filter(({ name }) => names.has(name));
    return warningsOf(hosts, settings?.policy, root);
  };
  const roles = new Map([...sections.roles].map(([name, role]) => [name, fingerprint(plainOf(role))]));
  return { ...settings, root, hosts, stacks, roles, warnings };
}

function checkAcrossHosts(hosts: (Host & { tree: MapNode })[], root: string, problems: Problems): void {
  const trees = new Map(hosts.map(({ name, tree }) => [name, tree]));
  const report: Report = (host, key, message) =>
    problems.add(placeAt(trees.get(host)!, Array.isArray(key) ? key : key.split(".")), message, host);
  for (const check of checks) check(hosts, report, root);
}

function locator(tree: MapNode): InventoryHost["locate"] {
  return (keyPath) => {
    const { file, line } = descend(tree, typeof keyPath === "string" ? keyPath.split(".") : keyPath).node.place;
    return { file, line };
  };
}
