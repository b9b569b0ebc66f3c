import { createHmac } from "node:crypto";

/** Lets a host's manifest recognise a secret without storing it. */
export function saltedHash(salt: string, value: string): string {
  return createHmac("sha256", salt).update(value).digest("hex");
}
