// Values written `{ template: "..." }`, filled in once a host's layers are merged.
import { machineOf, type Account } from "../../components/spec/account.js";
import { fillTemplate, TemplateError } from "../../components/spec/template.js";
import { joinVars } from "../../components/spec/vars.js";
import { catching } from "../errors.js";
import { defaultProfile } from "../hermes/profile-folders.js";
import { isMap, type Json, type JsonMap } from "../json.js";
import { isTemplate, merges } from "./merge.js";
import type { Problems } from "./problems.js";
import { textOf, type MapNode, type Node, type Place } from "./tree.js";
import { toValues } from "./values.js";

/** Most nodes are shared by many hosts, and have none. */
const searched = new WeakMap<Node, boolean>();

function hasTemplate(node: Node): boolean {
  if (node.kind === "scalar") return false;
  const children = (): Node[] => (node.kind === "map" ? [...node.entries.values()] : node.items);
  const found = searched.get(node) ?? (isTemplate(node) || children().some(hasTemplate));
  searched.set(node, found);
  return found;
}

/** What can be judged of one layer before its variables are known. */
export function withoutTemplates(layer: MapNode): MapNode {
  const kept = [...layer.entries].flatMap(([key, node]): [string, Node][] => {
    if (!hasTemplate(node)) return [[key, node]];
    return merges(node) ? [[key, withoutTemplates(node)]] : [];
  });
  return { ...layer, entries: new Map(kept) };
}

/** `home` follows from these, so they cannot use it. */
const accountKeys = ["ssh", "user", "platform", "home"];

/** Undefined once a problem is recorded. */
export function fillTemplates(tree: MapNode, host: string, problems: Problems): MapNode | undefined {
  if (!hasTemplate(tree)) return tree;
  let isFilled = true;
  const refuse = ({ place }: Node, message: string): void => {
    problems.add(place, message, host);
    isFilled = false;
  };
  const varsIn = (agent: MapNode): JsonMap | undefined => {
    const node = agent.entries.get("vars");
    if (node && hasTemplate(node)) refuse(node, "a variable cannot be a template");
    const { vars } = node ? toValues({ ...agent, entries: new Map([["vars", node]]) }, problems) : {};
    return isMap(vars) ? vars : undefined;
  };

  function fill(node: Node, vars: JsonMap): Node {
    if (node.kind === "scalar" || !hasTemplate(node)) return node;
    if (node.kind === "list") return { ...node, items: node.items.map((item) => fill(item, vars)) };
    if (!isTemplate(node)) return mapEntries(node, (child) => fill(child, vars));
    const source = node.entries.get("template")!;
    const value = catching(TemplateError, () => valueOf(textOf(source)!, vars));
    if (!(value instanceof TemplateError)) return nodeOf(value, node.place);
    refuse(source, value.problem);
    return node;
  }

  const early = { ...varsIn(tree), host, profile: defaultProfile };
  const account = mapEntries(tree, (node, key) => (accountKeys.includes(key) ? fill(node, early) : node));
  const typed = Object.fromEntries(accountKeys.map((key) => [key, textOf(account.entries.get(key))]));
  const vars = {
    ...early,
    home: machineOf({ ...typed, ssh: typed.ssh ?? "", platform: typed.platform ?? "" } as Account).home,
  };
  const fillProfile = (node: Node, profile: string): Node =>
    fill(node, joinVars(vars, node.kind === "map" ? varsIn(node) : undefined, { profile }));
  const filled = mapEntries(account, (node, key) =>
    key === "profiles" && merges(node) ? mapEntries(node, fillProfile) : fill(node, vars),
  );
  return isFilled ? filled : undefined;
}

function mapEntries(map: MapNode, change: (node: Node, key: string) => Node): MapNode {
  return { ...map, entries: new Map([...map.entries].map(([key, node]) => [key, change(node, key)])) };
}

type Filled = string | number | boolean | Filled[];

const isFilled = (value: Json | undefined): value is Filled =>
  Array.isArray(value) ? value.every(isFilled) : value !== undefined && typeof value !== "object";

/** A template that is one variable and no more keeps its type, so that a number or a list can be set too. */
function valueOf(template: string, vars: JsonMap): Filled {
  const [, name = ""] = /^\{\{ *([\w-]+) *\}\}$/.exec(template) ?? [];
  const value = Object.hasOwn(vars, name) ? vars[name] : undefined;
  return isFilled(value) ? value : fillTemplate(template, vars);
}

function nodeOf(value: Filled, place: Place): Node {
  if (Array.isArray(value)) return { kind: "list", place, items: value.map((item) => nodeOf(item, place)) };
  return { kind: "scalar", place, value, bare: typeof value === "string" ? undefined : String(value) };
}
