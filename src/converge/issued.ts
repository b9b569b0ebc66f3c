import { isMap } from "../json.js";
import type { Step } from "./plan.js";

/** A placeholder among the declared keys, for a secret that exists only once an apply has had it issued. */
export type IssuedRef = {
  issued: {
    /** Who issues it, in words. Keys of one file that name the same issuer hold the same secret. */
    by: string;
    /** Written before the secret, such as `Bearer `. */
    prefix?: string;
    /** The file on the host that holds it, for one that the host makes itself. */
    file?: string;
  };
};

/** A map in the inventory is split into one key for each leaf, so no other key has such a map as its value. */
export function isIssuedRef(value: unknown): value is IssuedRef {
  return isMap(value) && isMap(value.issued) && typeof value.issued.by === "string";
}

export const describeIssued = ({ issued }: IssuedRef): string => `(secret issued by ${issued.by})`;

/** The secrets that one run has had issued, by the file that they are for and their issuer. */
export class Issued {
  readonly #values = new Map<string, string>();
  /** Steps that revoke these secrets if the run fails. */
  readonly revocations: Step[] = [];

  add(path: string, by: string, value: string, revocation: Step): void {
    this.#values.set(`${path}\n${by}`, value);
    this.revocations.push(revocation);
  }

  get(path: string, by: string): string | undefined {
    return this.#values.get(`${path}\n${by}`);
  }
}
