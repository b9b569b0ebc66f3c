// Joins the inventory's files into one set of settings, defaults, groups, roles and hosts.
import { unknownKey } from "../wording.js";
import { inventoryFiles } from "./files.js";
import { limits } from "./limits.js";
import { readTree } from "./parse.js";
import { refuse, type Problems } from "./problems.js";
import { emptyMap, isNull, type MapNode, type Node, type Place } from "./tree.js";

export interface Sections {
  settings: MapNode;
  defaults: MapNode;
  groups: Map<string, MapNode>;
  roles: Map<string, MapNode>;
  hosts: Map<string, MapNode>;
  /** False when part of the inventory could not be read, so that what seems missing may not be. */
  complete: boolean;
}

export function readSections(root: string, settingKeys: string[], problems: Problems): Sections {
  const files = inventoryFiles(root);
  const start = { file: files[0] ?? "", line: 1, key: "" };
  const single = new Map<string, Node>();
  const named = { groups: new Map<string, Node>(), roles: new Map<string, Node>(), hosts: new Map<string, Node>() };
  const aliased = { values: 0 };
  let complete = true;
  let listsHosts = false;

  function asMap(node: Node, expected = 'must be a map of "key: value" settings'): MapNode {
    if (node.kind === "map") return node;
    if (!isNull(node)) {
      problems.add(node.place, expected);
      complete = false;
    }
    return emptyMap(node.place);
  }

  function claim(taken: Map<string, Node>, name: string, node: Node): void {
    const first = taken.get(name);
    if (first) problems.add(node.place, `already set at ${where(first.place)}; keep it in one file`);
    else taken.set(name, node);
  }

  for (const file of files) {
    const tree = readTree(root, file, problems, aliased);
    if (!tree) complete = false;
    for (const [key, node] of tree?.entries ?? []) {
      listsHosts ||= key === "hosts";
      if (key === "hosts" || key === "groups" || key === "roles") {
        const { entries } = asMap(node, 'must be a map from names to settings, with "name:" and no dash before it');
        for (const [name, entry] of entries) claim(named[key], name, entry);
      } else if (key === "defaults" || settingKeys.includes(key)) {
        if (!isNull(node)) claim(single, key, node);
      } else if (!key.startsWith("x-")) {
        problems.add(node.place, unknownKey(key, [...settingKeys, "defaults", "groups", "roles", "hosts"]));
        if (node.kind === "map") complete = false;
      }
    }
  }

  const extra = [...named.hosts.values()][limits.hosts];
  if (extra) refuse(extra.place, `the inventory has more than ${limits.hosts.toLocaleString("en")} hosts, the limit`);
  for (const nodes of Object.values(named)) checkNames(nodes, problems);
  // A file that was emptied by accident must not read as an order to remove every host.
  if (!listsHosts && problems.isEmpty) {
    problems.add(start, 'the inventory has no "hosts"; add some, or write "hosts: {}" for a fleet with none');
  }

  const asMaps = (nodes: Map<string, Node>) => new Map([...nodes].map(([name, node]) => [name, asMap(node)]));
  const defaults = asMap(single.get("defaults") ?? emptyMap(start));
  const [groups, roles, hosts] = [asMaps(named.groups), asMaps(named.roles), asMaps(named.hosts)];
  single.delete("defaults");
  return { settings: { ...emptyMap(start), entries: single }, defaults, groups, roles, hosts, complete };
}

/** Names become folders, also on disks that ignore case, parts of Pulumi URNs, and command arguments. */
function checkNames(nodes: Map<string, Node>, problems: Problems): void {
  const byFoldedName = new Map<string, Place>();
  for (const [name, { place }] of nodes) {
    const twin = byFoldedName.get(name.toLowerCase());
    if (!/^\w[\w.-]{0,99}$/.test(name)) {
      problems.add(place, 'a name is up to 100 letters, digits, ".", "_" and "-", and does not start with "." or "-"');
    } else if (twin) {
      problems.add(place, `differs only by case from ${twin.key} at ${where(twin)}; rename one`);
    } else {
      byFoldedName.set(name.toLowerCase(), place);
    }
  }
}

function where({ file, line }: Place): string {
  return `${file}:${line}`;
}
