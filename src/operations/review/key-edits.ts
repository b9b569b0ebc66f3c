// How two specs of one host differ, key by key.
import { namesIn } from "../../converge/kind.js";
import { actionOf } from "../../converge/change.js";
import { joinKey } from "../../formats/key-path.js";
import { canonical } from "../../hash.js";
import type { Inventory, InventoryHost } from "../../inventory/load.js";
import { isMap, unlessEmpty } from "../../json.js";
import { isSecretRef } from "../../secrets/reference.js";
import type { Edit } from "./edits.js";
import { redactedDiff, shown } from "./values.js";
import { isDangerous, widens } from "./widening.js";

export interface HostSide {
  inventory: Inventory;
  host: InventoryHost;
}

type Leaf = [path: string[], before: unknown, after: unknown];

const longestValue = 120;
/** An entry of these that comes or goes whole is one line, if it is short. */
const wholeEntry = /^(jobs|mcpServers|plugins|services|files|installers)$/;

const isBranch = (value: unknown): value is Record<string, unknown> => isMap(value) && !isSecretRef(value);

function differingLeaves(before: unknown, after: unknown, path: string[] = []): Leaf[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  const [was, is] = [before ?? {}, after ?? {}];
  if (!isBranch(was) || !isBranch(is)) return canonical(before) === canonical(after) ? [] : [[path, before, after]];
  const comesOrGoes = before === undefined || after === undefined;
  const whole = before ?? after;
  const isShortEntry = path.length === 2 && wholeEntry.test(path[0]!) && JSON.stringify(whole).length <= longestValue;
  if (comesOrGoes && (isShortEntry || path.join() === "sandbox")) return [[path, before, after]];
  const own = (map: Record<string, unknown>, key: string): unknown => (Object.hasOwn(map, key) ? map[key] : undefined);
  return namesIn(was, is).flatMap((key) => differingLeaves(own(was, key), own(is, key), [...path, key]));
}

function editOf([path, before, after]: Leaf, isWider = widens(path, before, after)): Edit {
  const key = joinKey(path);
  const edit: Edit = { key, action: actionOf(after, before), ...(isWider && { widens: true }) };
  const [was, is] = [shown(key, before), shown(key, after)];
  const isLong = [was, is].some((one) => typeof one === "string" && (one.length > longestValue || one.includes("\n")));
  if (!isLong || typeof is !== "string") return { ...edit, before: was, after: is };
  const asLines = (text: unknown): string => (typeof text === "string" ? `${text.trimEnd()}\n` : "");
  return { ...edit, diff: redactedDiff(asLines(was), asLines(is)) };
}

function hostKeysOf({ inventory: { sshConfig, policy }, host: { name, stack, spec } }: HostSide): object {
  return { name, stack, sshConfig, policy, ...spec, profiles: undefined };
}

/** `isKnownRole` says of a role that the reviewer has seen it as it is. */
export function keyEdits(
  before: HostSide | undefined,
  after: HostSide,
  isKnownRole: (role: string) => boolean,
): Edit[] {
  const { host } = after;
  /** Of a new agent, only what its own lines set, what a new role sets, and what is dangerous. */
  const ofNewAgent = (spec: object, profile?: string): Edit[] =>
    differingLeaves(undefined, spec).flatMap((leaf) => {
      const [path, , value] = leaf;
      const origin = host.originOf(profile ? ["profiles", profile, ...path] : path);
      const isShared = origin?.role ? isKnownRole(origin.role) : !before && !origin?.key.startsWith("hosts.");
      if (isDangerous(path, value)) return editOf(leaf, true);
      return !origin || isShared ? [] : editOf(leaf);
    });
  const rolesOf = (side: HostSide | undefined, profile?: string): { roles?: string[] } => {
    const roles = side?.host.rolesOf(profile) ?? [];
    return roles.length > 0 ? { roles } : {};
  };

  const [had, has] = [before?.host.spec.profiles ?? {}, host.spec.profiles];
  const ofProfiles = namesIn(had, has).flatMap((profile): Edit[] => {
    const [was, is] = [had[profile], has[profile]];
    if (!is) return [{ profile, key: "profile", action: "remove" }];
    const edits: Edit[] = was
      ? differingLeaves(was, is).map((leaf) => editOf(leaf))
      : [{ key: "profile", action: "add", after: unlessEmpty(rolesOf(after, profile)) }, ...ofNewAgent(is, profile)];
    return edits.map((edit) => ({ ...edit, profile }));
  });
  const ofHost = before
    ? differingLeaves(hostKeysOf(before), hostKeysOf(after)).map((leaf) => editOf(leaf))
    : [
        ...differingLeaves(undefined, { ...rolesOf(after), groups: host.groups[0] && host.groups }).map((leaf) =>
          editOf(leaf),
        ),
        ...ofNewAgent({ ...host.spec, profiles: undefined }),
      ];
  return [...ofHost, ...ofProfiles];
}
