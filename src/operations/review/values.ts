import { describeIssued, isIssuedRef } from "../../converge/issued.js";
import { lineDiff } from "../../converge/owned-file.js";
import { isMap, type Json } from "../../json.js";
import { Redactor } from "../../secrets/redact.js";
import { describeSource, isSecretRef } from "../../secrets/reference.js";

/** It knows no secret's value, but hides what looks like one that somebody typed into the inventory. */
export const redactor = new Redactor();

/** Every value with its path. Lists, secrets and empty maps are whole values. */
export function leavesOf(value: unknown, path: string[] = []): [string[], unknown][] {
  if (value === undefined) return [];
  const entries = isMap(value) && !isSecretRef(value) && !isIssuedRef(value) ? Object.entries(value) : [];
  return entries.length > 0 ? entries.flatMap(([key, member]) => leavesOf(member, [...path, key])) : [[path, value]];
}

/** A value as it may be printed. */
export function shown(key: string, value: unknown): Json | undefined {
  if (value === undefined) return undefined;
  if (isSecretRef(value)) return `(secret from ${redactor.text(describeSource(value.secret))})`;
  if (isIssuedRef(value)) return describeIssued(value);
  return redactor.value(key, value as Json);
}

export function redactedDiff(before: string | Buffer, after: string | Buffer): string {
  if (before.includes("\0") || after.includes("\0")) return " (not text)";
  const [was, is] = [redactor.text(before.toString()), redactor.text(after.toString())];
  return lineDiff(was, is, 2000) ?? " (too many lines differ to show)";
}
