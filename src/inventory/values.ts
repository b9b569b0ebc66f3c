// A tree to plain values. What a bare word or number means depends on where it stands.
import type { Json, JsonMap } from "../json.js";
import { isSecretReference } from "./merge.js";
import type { Problems } from "./problems.js";
import { isNull, type MapNode, type Node, type ScalarNode } from "./tree.js";

/**
 * `text` keeps every scalar as typed. `config` follows Hermes's own reader, which is YAML 1.1. `vars` keeps as typed a
 * number that would print otherwise.
 */
type Reading = "spec" | "text" | "config" | "vars";

/** A profile inherits its host's config only when it is rendered, so a `null` there has yet to drop its value. */
const keepsNulls = /^profiles\.[^.]+\.config$/;

const varsPath = /^(profiles\.[^.]+\.)?vars$/;
const environmentKeys = new Set(["env", "installEnv", "environment", "headers"]);
const keysWhereOffIsAWord = /(mode|(^|\.)pre_update_backup)$/;

export function toValues(tree: MapNode, problems: Problems): JsonMap {
  // Within a list nothing is inherited, so there `null` is a value like any other.
  function convert(node: Node, path: string[], reading: Reading, withNulls: boolean): Json {
    const key = path.at(-1) ?? "";
    if (node.kind === "scalar") return scalarValue(node, key, reading, problems);
    if (node.kind === "list") return node.items.map((item) => convert(item, path, reading, true));
    const inner = key === "vars" && varsPath.test(path.join(".")) ? "vars" : readingOf(node, key, reading);
    const keep = withNulls || (path.length === 3 && keepsNulls.test(path.join(".")));
    const values: JsonMap = {};
    for (const [name, child] of node.entries) {
      if (keep || !isNull(child)) values[name] = convert(child, [...path, name], inner, keep);
    }
    return values;
  }
  return convert(tree, [], "spec", false) as JsonMap;
}

function readingOf(map: MapNode, key: string, outer: Reading): Reading {
  if (isSecretReference(map)) return "text";
  if (outer !== "spec") return outer;
  if (key === "config") return "config";
  return environmentKeys.has(key) ? "text" : "spec";
}

function scalarValue({ value, bare, place }: ScalarNode, key: string, reading: Reading, problems: Problems): Json {
  if (bare === undefined || value === null) return value;
  if (reading === "text") return bare;
  if (reading === "vars") return String(value) === bare ? value : bare;
  if (typeof value === "number") {
    const problem = numberProblem(value, bare);
    if (!problem) return value;
    problems.add(place, problem);
    return bare;
  }
  return reading === "config" ? (hermesBoolean(bare, key) ?? value) : value;
}

function numberProblem(value: number, typed: string): string | undefined {
  const number = "YAML reads this as a number";
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return `${number}, and cannot keep it exact; put it in quotes`;
  if (/^[-+]?0\d/.test(typed)) return `${number} and drops its leading zero; put it in quotes, or remove the zero`;
  if (typed.startsWith("+")) return `${number} and drops its plus sign; put it in quotes, or remove the sign`;
  return undefined;
}

function hermesBoolean(typed: string, key: string): boolean | undefined {
  if (/^(yes|Yes|YES)$/.test(typed)) return true;
  if (/^(no|No|NO)$/.test(typed)) return false;
  if (keysWhereOffIsAWord.test(key)) return undefined;
  if (/^(on|On|ON)$/.test(typed)) return true;
  return /^(off|Off|OFF)$/.test(typed) ? false : undefined;
}
