import { createHash } from "node:crypto";
import { isMap } from "./json.js";

export function sha256(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

/** JSON in which equal data gives equal text, whatever the order of its keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, member: unknown) =>
    isMap(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

/** A short hash of some data, used to detect that it has changed. */
export function fingerprint(value: unknown): string {
  return sha256(canonical(value)).slice(0, 16);
}
