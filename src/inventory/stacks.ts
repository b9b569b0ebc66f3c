// Which Pulumi stack each host belongs to.
import { existsSync, readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as z from "zod";
import { platforms } from "../../components/spec/account.js";
import { parseJson } from "../json.js";
import { didYouMean, listed } from "../wording.js";
import type { MergedHost } from "./hosts.js";
import { readTree, unreadable } from "./parse.js";
import { hostFinder, isGlob, splitPatterns } from "./patterns.js";
import { refuse, type Problems } from "./problems.js";
import { isNull, placeAt, printable, textOf, type MapNode, type Node, type Place } from "./tree.js";

export interface Stack {
  name: string;
  /** Its `Pulumi.<name>.yaml`, relative to the project. */
  file: string;
}

interface Selector {
  text: string;
  place: Place;
}

const projectFile = "Pulumi.yaml";
const hostsKey = "hermes-fleet:hosts";
const platformsKey = "hermes-fleet:platforms";

/** The project's stacks, and each host's stack by host name. `groups` is undefined if the inventory is unreadable. */
export function assignStacks(
  root: string,
  hosts: MergedHost[],
  groups: string[] | undefined,
  problems: Problems,
): { stacks: Stack[]; stackOf: Map<string, string> } {
  const stacks = listStacks(root, problems);
  const find = hostFinder(hosts);
  const labels = new Set([...hosts.map(({ name }) => name), ...(groups ?? []).map((group) => `@${group}`)]);
  const byHost = new Map<string, Set<string>>();
  const byPlatform = new Map<string, Set<string>>();
  let complete = stacks !== undefined && groups !== undefined;

  for (const stack of stacks ?? []) {
    const selection = problems.attempt(() => readSelection(readTree(root, stack.file, problems)));
    if (!selection) complete = false;
    for (const { text, place } of selection?.hosts ?? []) {
      for (const { name } of find(text)) byHost.set(name, (byHost.get(name) ?? new Set<string>()).add(stack.name));
      if (!groups || labels.has(text) || (isGlob(text) && !text.startsWith("@"))) continue;
      const kind = text.startsWith("@") ? "group" : "host";
      problems.add(place, `the inventory has no ${kind} "${printable(text)}"${didYouMean(text, labels)}`);
    }
    for (const { text, place } of selection?.platforms ?? []) {
      byPlatform.set(text, (byPlatform.get(text) ?? new Set<string>()).add(stack.name));
      if (isPlatform(text)) continue;
      const advice = didYouMean(text, platforms) || `; choose from ${listed(platforms, "and")}`;
      problems.add(place, `unknown platform "${printable(text)}"${advice}`);
      complete = false;
    }
  }

  const stackOf = new Map<string, string>();
  for (const { name, platform = "", tree } of complete ? hosts : []) {
    const claims = [...(byHost.get(name) ?? byPlatform.get(platform) ?? [])];
    if (claims.length > 1) {
      const message = `is selected by the stacks ${listed(claims, "and")}; let only one name it in ${hostsKey}`;
      problems.add(tree.place, message, name);
    } else if (claims[0] !== undefined) {
      stackOf.set(name, claims[0]);
    } else if (isPlatform(platform)) {
      const fix = `add ${platform} to ${platformsKey}, or the host to ${hostsKey}, in a Pulumi.<stack>.yaml`;
      problems.add(placeAt(tree, ["platform"]), `is in no stack; ${fix}`, name);
    }
  }
  return { stacks: stacks ?? [], stackOf };
}

function isPlatform(text: string): boolean {
  return platforms.some((platform) => platform === text);
}

function listStacks(root: string, problems: Problems): Stack[] | undefined {
  const project = readTree(root, projectFile, problems);
  if (!project) return undefined;
  const folder = resolve(root, textOf(project.entries.get("stackConfigDir")) ?? ".");
  try {
    return (existsSync(folder) ? readdirSync(folder) : []).sort().flatMap((file) => {
      const name = /^Pulumi\.([\w.-]+)\.yaml$/.exec(file)?.[1];
      return name === undefined ? [] : [{ name, file: relative(root, join(folder, file)) }];
    });
  } catch (error) {
    problems.add(placeAt(project, ["stackConfigDir"]), unreadable(error));
    return undefined;
  }
}

function readSelection(file: MapNode | undefined): { hosts?: Selector[]; platforms?: Selector[] } | undefined {
  if (!file) return undefined;
  const config = file.entries.get("config");
  if (config?.kind !== "map") return {};
  const hosts = config.entries.get(hostsKey);
  if (hosts && !isNull(hosts)) return { hosts: selectors(hosts) };
  const chosen = config.entries.get(platformsKey);
  if (chosen && !isNull(chosen)) return { platforms: selectors(chosen) };

  for (const key of [hostsKey, platformsKey]) {
    const singular = config.entries.get(key.slice(0, -1));
    if (singular) refuse(singular.place, `unknown key; did you mean "${key}"?`);
  }
  return {};
}

/** A YAML list, or the string that `pulumi config set` writes: one name, names with commas, or a JSON list. */
function selectors(node: Node): Selector[] {
  return (node.kind === "list" ? node.items : [node]).flatMap((item) => {
    const text = textOf(item) ?? refuse(item.place, "must be a list of names");
    // Each name gets a column of its own, so that two mistakes in one string are both reported.
    const place = (index: number) => ({ ...item.place, column: (item.place.column ?? 1) + index });
    return (jsonList(text) ?? splitPatterns(text)).map((name, index) => ({ text: name, place: place(index) }));
  });
}

const jsonList = (text: string): string[] | undefined => parseJson(z.array(z.unknown()), text)?.map(String);
