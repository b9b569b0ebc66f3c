// Turns zod's issues into findings about particular keys, and picks the branch of a union that was meant.
import * as z from "zod";
import type { JsonMap } from "../json.js";
import { listed, nearest, unknownKey } from "../wording.js";
import { merges } from "./merge.js";
import { brokenRule, mismatch, misread, ownWording, type Wanted } from "./messages.js";
import { choicesAt, keysAt, schemasAt } from "./shape.js";
import { descend, isNull, type KeyPath, type MapNode } from "./tree.js";

type Issue = z.core.$ZodIssue;

export interface Finding {
  path: KeyPath;
  message: string;
  kind: "missing" | "unknown" | "wrong";
  /** For an unknown key, the key that was probably meant. */
  meant?: string;
}

export interface Subject {
  schema: z.ZodType;
  tree: MapNode;
  values: JsonMap;
  /** True for one layer of a host, which others may complete: only what is wrong in itself counts. */
  partial: boolean;
}

export function explain(issues: readonly Issue[], subject: Subject, base: KeyPath = []): Finding[] {
  // zod goes on to measure the length of a value that is of the wrong type.
  const mistyped = new Set(issues.filter(({ code }) => code === "invalid_type").map(({ path }) => path.join(".")));
  const findings = issues
    .filter(({ code, path }) => code === "invalid_type" || !mistyped.has(path.join(".")))
    .flatMap((issue) => explainIssue(issue, [...base, ...issue.path], subject));
  // A misspelt key is one mistake, though it also leaves the right key missing.
  const meant = new Set(findings.map(({ path, meant }) => meant && [...path.slice(0, -1), meant].join(".")));
  return findings.filter(({ kind, path }) => kind !== "missing" || !meant.has(path.join(".")));
}

function explainIssue(issue: Issue, path: KeyPath, subject: Subject): Finding[] {
  if (issue.code === "unrecognized_keys") return issue.keys.map((key) => unknownKeyFinding(key, path, subject));
  const own = ownWording(issue);
  const { node, rest } = descend(subject.tree, path);

  if (rest.length > 0 || (isNull(node) && canBeCompleted(path.slice(0, -1), subject))) {
    if (subject.partial && canBeCompleted(path.slice(0, -1), subject)) return [];
    const choices = choicesAt(subject.schema, path).map((choice) => JSON.stringify(choice));
    const missing = choices.length > 0 ? `is missing; set it to ${listed(choices, "or")}` : "is missing";
    if (issue.code === "custom") return [{ path, kind: "missing", message: own ?? missing }];
    return [{ path, kind: "missing", message: own ? `is missing; ${own.replace(/^must/, "it must")}` : missing }];
  }
  if (issue.code === "custom" && subject.partial && !isWrongAlone(path, subject)) return [];

  const wrong = (message: string): Finding[] => [{ path, kind: "wrong", message }];
  if (issue.code === "invalid_key") {
    const [rule = issue] = issue.issues;
    return wrong(own ?? `this key ${brokenRule(rule)}`);
  }
  const wanted = wantedInstead(issue, path, subject);
  if (wanted) return wrong(misread(node, wanted, schemasAt(subject.schema, path)) ?? mismatch(node, wanted, own));
  if (issue.code === "invalid_union") return explainUnion(issue.errors, path, subject);
  return wrong(brokenRule(issue));
}

function unknownKeyFinding(key: string, parent: KeyPath, { schema }: Subject): Finding {
  const { known } = keysAt(schema, parent);
  const path = [...parent, key];
  if (known.includes(key)) return { path, kind: "unknown", message: "cannot be combined with the keys beside it" };
  return { path, kind: "unknown", message: unknownKey(key, known), meant: nearest(key, known) };
}

/** What should have stood here, when the issue is that the value is none of the kinds allowed. */
function wantedInstead(issue: Issue, path: KeyPath, subject: Subject): Wanted | undefined {
  if (issue.code === "invalid_type") return { types: [issue.expected], choices: [] };
  if (issue.code === "invalid_value") return { types: [], choices: issue.values };
  if (issue.code !== "invalid_union") return undefined;
  if (issue.errors.length === 0) return { types: [], choices: choicesAt(subject.schema, path) };
  const branches = issue.errors.map((branch) => wantedByBranch(branch, path, subject));
  if (!branches.every((branch) => branch !== undefined)) return undefined;
  return { types: branches.flatMap(({ types }) => types), choices: branches.flatMap(({ choices }) => choices) };
}

function wantedByBranch([first]: Issue[], path: KeyPath, subject: Subject): Wanted | undefined {
  return first?.path.length === 0 ? wantedInstead(first, path, subject) : undefined;
}

/** Of the branches that take this kind of value, picks the one with the fewest unknown keys, then findings. */
function explainUnion(branches: Issue[][], path: KeyPath, subject: Subject): Finding[] {
  const countUnknown = (findings: Finding[]) =>
    findings.filter((finding) => finding.kind === "unknown" && finding.path.length === path.length + 1).length;
  const candidates = branches
    .filter((branch) => !wantedByBranch(branch, path, subject))
    .map((branch) => explain(branch, subject, path))
    .sort((a, b) => countUnknown(a) - countUnknown(b) || a.length - b.length);
  const [best = []] = candidates;
  if (candidates.length < 2) return best;
  // If a key is unknown, the branch is only a guess, so its missing keys are not reported.
  if (countUnknown(best) > 0) return best.filter(({ kind }) => kind !== "missing");
  if (!candidates.every((findings) => findings.length === 1 && findings[0]?.kind === "missing")) return best;
  const keys = new Set(candidates.flat().map((finding) => String(finding.path.at(-1))));
  return keys.size > 1 ? [{ path, kind: "wrong", message: `needs one of ${listed([...keys], "or")}` }] : best;
}

/** Whether another layer can add keys to the map at this path. */
function canBeCompleted(path: KeyPath, { tree }: Subject): boolean {
  for (let length = 1; length <= path.length; length++) {
    const { node, rest } = descend(tree, path.slice(0, length));
    if (rest.length > 0 || isNull(node)) return true;
    if (!merges(node)) return false;
  }
  return true;
}

/** Tells a rule about one value from a rule that relates several keys, which another layer may yet satisfy. */
function isWrongAlone(path: KeyPath, subject: Subject): boolean {
  if (canBeCompleted(path, subject)) return false;
  // The entries of a free-form map are judged one by one, though the rule is written on the map.
  if (keysAt(subject.schema, path.slice(0, -1)).open) return true;
  const value = path.reduce<unknown>((parent, step) => (parent as Record<PropertyKey, unknown>)[step], subject.values);
  return schemasAt(subject.schema, path).some((schema) => !z.safeParse(schema, value).success);
}
