// Defaults, groups, roles and a host's own keys become one validated spec.
import type { ZodType } from "zod";
import { hostSchema, macOnlyKeys } from "../../components/host-spec.js";
import type { HostSpec } from "../../components/spec/feature.js";
import { didYouMean, nearest } from "../wording.js";
import { fillTemplates, withoutTemplates } from "./fill.js";
import { merge, without } from "./merge.js";
import type { Problems } from "./problems.js";
import { Roles, roleSchema } from "./roles.js";
import type { Sections } from "./sections.js";
import { isNull, printable, textOf, type MapNode, type Node } from "./tree.js";
import { validate, validateDrops, validateLayer } from "./validate.js";

export interface MergedHost {
  name: string;
  groups: string[];
  /** As they were written: the defaults, its groups and its own entry. */
  layers: MapNode[];
  tree: MapNode;
  /** As typed, so that the host's stack can be checked even while its spec is wrong. */
  platform: string | undefined;
  /** Undefined when the host has problems. */
  spec: HostSpec | undefined;
}

export function mergeHosts(sections: Sections, problems: Problems, schema = hostSchema): MergedHost[] {
  const roles = new Roles(sections, problems);
  const checkShared = (layers: MapNode[], against: ZodType): void => {
    const layer = layers.at(-1)!;
    const groups = layer.entries.get("groups");
    if (groups) problems.add(groups.place, "only a host can list groups");
    validateLayer(against, withoutTemplates(layer), problems);
    validateDrops(against, layer, problems);
  };
  for (const name of sections.roles.keys()) checkShared(roles.layersOfRole(name), roleSchema);
  for (const layer of [sections.defaults, ...sections.groups.values()]) checkShared(roles.layersOf(layer), hostSchema);

  const mergeAll = (layers: MapNode[]): MapNode => layers.reduce((base, layer) => merge(base, layer, problems));
  const defaults = mergeAll(roles.layersOf(sections.defaults));
  return [...sections.hosts].map(([name, entry]): MergedHost => {
    const { layers, complete } = groupsOf(entry, sections, problems);
    const above = [...layers.values(), without(entry, ["groups"])].flatMap((layer) => roles.layersOf(layer));
    const own = above.at(-1)!;
    validateDrops(hostSchema, own, problems);

    const merged = mergeAll([defaults, ...above]);
    const filled = complete && roles.complete ? fillTemplates(merged, name, problems) : undefined;
    let tree = filled ?? merged;
    const platform = textOf(tree.entries.get("platform"));
    if (platform?.startsWith("linux")) tree = withoutMacKeys(tree, own, name, problems);

    // If a layer could not be read, check only the host's own keys: the layer may set those that seem missing.
    if (!filled) validateLayer(hostSchema, withoutTemplates(own), problems);
    const spec = filled && validate(schema, tree, problems, name);
    return {
      name,
      groups: [...layers.keys()],
      layers: [sections.defaults, ...layers.values(), entry],
      tree,
      platform,
      spec,
    };
  });
}

type Groups = { layers: Map<string, MapNode>; complete: boolean };

function groupsOf(entry: MapNode, sections: Sections, problems: Problems): Groups {
  const layers = new Map<string, MapNode>();
  let { complete } = sections;
  const reject = ({ place }: Node, message: string) => {
    problems.add(place, message);
    complete = false;
  };

  // These two are not in the schema, which therefore cannot suggest them.
  for (const [key, node] of entry.entries) {
    const meant = !Object.hasOwn(hostSchema.shape, key) && nearest(key, ["groups", "roles"]);
    if (meant && !entry.entries.has(meant)) reject(node, `unknown key; did you mean "${meant}"?`);
  }
  const list = entry.entries.get("groups");
  if (list && list.kind !== "list" && !isNull(list))
    reject(list, "must be a list of group names; put it in [brackets]");

  for (const item of list?.kind === "list" ? list.items : []) {
    const name = textOf(item);
    const group = sections.groups.get(name ?? "");
    if (name === undefined) reject(item, "must be the name of a group");
    else if (layers.has(name)) problems.add(item.place, `lists "${printable(name)}" twice; keep one`);
    else if (group) layers.set(name, group);
    else if (sections.complete) {
      const advice = didYouMean(name, sections.groups.keys()) || '; declare it under the top-level "groups"';
      reject(item, `unknown group "${printable(name)}"${advice}`);
    }
  }
  return { layers, complete };
}

function withoutMacKeys(tree: MapNode, own: MapNode, host: string, problems: Problems): MapNode {
  const refuseOwn = (node: Node) => {
    if (!isNull(node)) problems.add(node.place, "applies only to Macs, and this host runs Linux; remove it", host);
  };
  const paths = macOnlyKeys.map((key) => key.split("."));
  for (const path of paths) without(own, path, refuseOwn);
  return paths.reduce((rest, path) => without(rest, path), tree);
}
