import * as z from "zod";
import { isMap, type Json, type JsonMap } from "../../src/json.js";
import { findCredentials } from "../../src/secrets/credentials.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import type { Place } from "./feature.js";

const givenNames = ["host", "profile", "home"];

function holdsSecret(value: unknown): boolean {
  if (typeof value === "string") return findCredentials(value).length > 0;
  return isSecretRef(value) || (typeof value === "object" && value !== null && Object.values(value).some(holdsSecret));
}

export const varsSchema = z
  .record(z.string().regex(/^[A-Za-z_][\w-]*$/, "must be letters, digits, _ and -"), z.custom<Json>())
  .superRefine((vars, context) => {
    for (const [name, value] of Object.entries(vars)) {
      const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
      if (givenNames.includes(name) || name in Object.prototype) refuse("is a reserved name; choose another");
      if (holdsSecret(value))
        refuse("cannot be a secret, since variables are stored and shown; declare that under env");
    }
  })
  .optional()
  .describe("Values for `.hbs` files and for `{ template: ... }`. A profile has its host's too.");

/** Maps merge, and anything else replaces. */
export function joinVars(...layers: (JsonMap | undefined)[]): JsonMap {
  const whole: JsonMap = {};
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const below = Object.hasOwn(whole, name) ? whole[name] : undefined;
    whole[name] = isMap(below) && isMap(value) ? joinVars(below, value) : value;
  }
  return whole;
}

/** What an agent's templates see: its host's variables, its own, and those that are given. */
export function varsOf(
  { host, machine }: Pick<Place, "host" | "machine">,
  profile: string,
  ...specs: { vars?: JsonMap }[]
): JsonMap {
  return joinVars(...specs.map(({ vars }) => vars), { ...(host && { host }), profile, home: machine.home });
}
