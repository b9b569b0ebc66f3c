// Wherever `roles` is listed, those roles' keys are merged first, and then the keys beside it.
import * as z from "zod";
import { hostShapeSchema } from "../../components/host-spec.js";
import { profileSchema } from "../../components/profiles/schema.js";
import { cached } from "../cache.js";
import { didYouMean } from "../wording.js";
import { limits } from "./limits.js";
import { merges, without } from "./merge.js";
import { refuse, type Problems } from "./problems.js";
import type { Sections } from "./sections.js";
import { isNull, printable, textOf, type MapNode, type Node } from "./tree.js";

/** A role may be for a host or for a profile. Where it is used decides. */
export const roleSchema = z.strictObject({ ...profileSchema.shape, ...hostShapeSchema.shape });

export class Roles {
  /** False once a role could not be found, so that what seems missing may not be. */
  complete = true;
  private readonly expanded = new Map<MapNode, MapNode[]>();
  private readonly marked = new Map<string, MapNode>();
  /** The roles that are being expanded, outermost first. */
  private readonly open: string[] = [];

  constructor(
    private readonly sections: Pick<Sections, "roles" | "complete">,
    private readonly problems: Problems,
  ) {}

  /** What a layer stands for, in the order of merging. The last is the layer itself, with no `roles` left in it. */
  layersOf(layer: MapNode): MapNode[] {
    return cached(this.expanded, layer, () => this.expand(layer));
  }

  layersOfRole(name: string): MapNode[] {
    this.open.push(name);
    const layers = this.layersOf(cached(this.marked, name, () => markAs(name, this.sections.roles.get(name)!)));
    this.open.pop();
    return layers;
  }

  private expand(layer: MapNode): MapNode[] {
    const profiles = layer.entries.get("profiles");
    const ofProfiles = [...(profiles && merges(profiles) ? profiles.entries : [])].flatMap(([name, profile]) =>
      profile.kind === "map" ? this.listedIn(profile).map((role) => asProfile(name, role, profile)) : [],
    );
    const own = without(without(layer, ["roles"]), ["profiles", "*", "roles"]);
    return [...this.listedIn(layer), ...ofProfiles, own];
  }

  /** A role that two others include is merged once, so that the second does not undo what the first laid over it. */
  private listedIn({ entries }: MapNode): MapNode[] {
    const list = entries.get("roles");
    if (!list || isNull(list)) return [];
    if (list.kind !== "list") return this.reject(list, "must be a list of role names; put it in [brackets]");
    return [...new Set(list.items.flatMap((item) => this.named(item)))];
  }

  private named(item: Node): MapNode[] {
    const { roles, complete } = this.sections;
    const name = textOf(item);
    if (name === undefined) return this.reject(item, "must be the name of a role");
    if (!roles.has(name)) {
      const advice = didYouMean(name, roles.keys()) || '; declare it under the top-level "roles"';
      return complete ? this.reject(item, `unknown role "${printable(name)}"${advice}`) : [];
    }
    if (this.open.includes(name)) {
      const circle = [...this.open.slice(this.open.indexOf(name)), name];
      refuse(item.place, `roles include each other in a circle: ${circle.join(", ")}`);
    }
    const layers = this.open.length < limits.levels ? this.layersOfRole(name) : undefined;
    if (!layers || layers.length > limits.layersPerRole) refuse(item.place, "this role includes too many others");
    return layers;
  }

  private reject({ place }: Node, message: string): [] {
    this.problems.add(place, message);
    this.complete = false;
    return [];
  }
}

function markAs(role: string, map: MapNode): MapNode {
  const mark = (node: Node): Node =>
    node.kind === "map" ? markAs(role, node) : { ...node, place: { ...node.place, role } };
  const entries = new Map([...map.entries].map(([key, node]) => [key, mark(node)]));
  return { ...map, place: { ...map.place, role }, entries };
}

/** A host's layer that has only this profile. */
function asProfile(name: string, role: MapNode, { place }: MapNode): MapNode {
  const holding = (key: string, node: Node): MapNode => ({ kind: "map", place, entries: new Map([[key, node]]) });
  return holding("profiles", holding(name, role));
}

/** The names that a layer lists, for the host itself or for one of its profiles. */
export function rolesListedIn(layer: MapNode, profile?: string): string[] {
  const step = (node: Node | undefined, key: string): Node | undefined =>
    node?.kind === "map" ? node.entries.get(key) : undefined;
  const list = step(profile === undefined ? layer : step(step(layer, "profiles"), profile), "roles");
  return list?.kind === "list" ? list.items.flatMap((item) => textOf(item) ?? []) : [];
}
