import type { Json } from "../json.js";

/** One way in which a host differs from its declaration. It contains no secret. */
export interface Change {
  kind: string;
  /** A path, or the name of a service or release. */
  item: string;
  /** The key within a shared file, or the aspect of the item, such as `mode`. */
  key?: string;
  /** The profile that the item belongs to, if it is not the default one. */
  profile?: string;
  /** The inventory key that asked for the item, where the item's name does not show it. */
  setting?: string;
  /** What an apply will do. */
  action: "add" | "change" | "remove";
  /** `edited`: the host differs from what was last applied. `pending`: the declaration has changed since then. */
  cause: "edited" | "pending";
  declared?: Json;
  observed?: Json;
  /** A unified diff from observed to declared text. */
  diff?: string;
  /** Where in the declaration `observed` belongs, so that Pulumi can show it as a difference. */
  at?: string[];
  /** The item is a file whose text the operator wrote, and that is no secret. */
  isOperatorsText?: boolean;
  /** The item on the host contains a secret that we put there. */
  isSecret?: boolean;
  /** The change replaces a secret that was applied before with another value. */
  isRotation?: boolean;
  /** Who must issue a new secret before this change can be written. */
  issuer?: string;
}

export function actionOf(declared: unknown, observed: unknown): Change["action"] {
  if (declared === undefined) return "remove";
  return observed === undefined ? "add" : "change";
}

/** The arguments are the same measure, such as a hash, of what was last applied and of what was observed. */
export function causeOf(applied: string | undefined, observed: string | undefined): Change["cause"] {
  return applied !== undefined && applied !== observed ? "edited" : "pending";
}
