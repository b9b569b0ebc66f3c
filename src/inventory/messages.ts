// zod's findings in plain English. No message repeats the value, which may be a secret.
import * as z from "zod";
import { didYouMean, listed } from "../wording.js";
import { textOf, type Node } from "./tree.js";

type Issue = z.core.$ZodIssue;

const typeNames: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  tuple: "a list",
  object: "a map",
  record: "a map",
};

const formatNames: Record<string, string> = {
  url: "a URL, such as https://example.net/path",
  email: "an email address",
  hostname: "a host name",
};

/** The kinds and fixed values that a key accepts. */
export interface Wanted {
  types: string[];
  choices: unknown[];
}

/** The message that the schema's author wrote, if any. Ours continue a key's name; zod's start with a capital. */
export function ownWording({ message }: Issue): string | undefined {
  return /^(Invalid|Too (small|big)|Unrecognized)\b/.test(message) ? undefined : message;
}

/** The value was meant as text, and YAML took it for something else. */
export function misread(node: Node, { types, choices }: Wanted, schemas: z.core.$ZodType[]): string | undefined {
  const text = textOf(node);
  if (node.kind !== "scalar" || text === undefined || typeof node.value === "string") return undefined;
  if (!types.includes("string") && !choices.includes(text)) return undefined;
  const cause = `YAML reads this as ${typeNames[typeof node.value]}`;
  const [rule] = schemas.flatMap((schema) => z.safeParse(schema, text).error?.issues ?? []);
  const more = rule && brokenRule(rule).replace(/^must/, "it must");
  return more ? `${cause}, and quotes alone will not do: ${more}` : `${cause}; put it in quotes`;
}

/** The value is of the wrong kind altogether. */
export function mismatch(node: Node, { types, choices }: Wanted, own: string | undefined): string {
  const wanted = [
    ...choices.map((choice) => JSON.stringify(choice)),
    ...types.flatMap((type) => (type === "null" ? [] : (typeNames[type] ?? `a ${type}`).split(" or "))),
  ];
  const expected = `must be ${listed([...new Set(wanted)], "or") || "left out"}`;
  const words = choices.filter((choice) => typeof choice === "string");
  const suggestion = didYouMean(textOf(node) ?? "", words);
  return (own ?? expected) + (suggestion || (own ? "" : hint(node, types, choices.length > 0)));
}

function hint(node: Node, types: string[], hasChoices: boolean): string {
  if (node.kind !== "scalar") return `, not a ${node.kind}`;
  const quoted = node.bare === undefined ? String(node.value) : "";
  if (types.includes("number") && /^-?\d+(\.\d+)?$/.test(quoted)) return "; remove the quotes";
  if (types.includes("boolean") && /^(true|false)$/.test(quoted)) return "; remove the quotes";
  return types.includes("array") && !hasChoices ? "; put it in [brackets]" : "";
}

/** The value is of the right kind, but breaks a rule. */
export function brokenRule(issue: Issue): string {
  return ownWording(issue) ?? usualWording(issue);
}

function usualWording(issue: Issue): string {
  switch (issue.code) {
    case "too_small":
      if (Number(issue.minimum) === 1 && !isNumeric(issue.origin)) return "must not be empty";
      return bound(issue.inclusive === false ? "more than" : "at least", issue.minimum, issue.origin);
    case "too_big":
      return bound(issue.inclusive === false ? "less than" : "at most", issue.maximum, issue.origin);
    case "not_multiple_of":
      return `must be a multiple of ${issue.divisor}`;
    case "invalid_format":
      if ("prefix" in issue) return `must start with "${String(issue.prefix)}"`;
      if ("suffix" in issue) return `must end with "${String(issue.suffix)}"`;
      if (issue.format === "regex") return `must match the pattern ${issue.pattern}`;
      return `must be ${formatNames[issue.format] ?? `a valid ${issue.format}`}`;
    default:
      return "is not allowed here";
  }
}

function isNumeric(origin: string): boolean {
  return origin === "number" || origin === "int";
}

function bound(relation: string, limit: number | bigint, origin: string): string {
  if (isNumeric(origin)) return `must be ${relation} ${limit}`;
  return `must have ${relation} ${limit} ${origin === "string" ? "character" : "item"}${limit === 1 ? "" : "s"}`;
}
