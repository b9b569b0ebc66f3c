import type { Items } from "../../converge/declaration.js";
import { canonical } from "../../hash.js";
import { describeSource, isSecretRef } from "../../secrets/reference.js";

/** One place where a host is given a secret. It has no value. */
export interface Use {
  /** Where the value comes from, in words. */
  source: string;
  /** A file on the host, or the part of the declaration that takes the secret. */
  item: string;
  key: string;
}

export function usesIn({ keys = {}, release, signing, suppliedFiles = {}, installers = {} }: Items): Use[] {
  const places: [string, object][] = [
    ...Object.entries(keys),
    ...Object.entries(suppliedFiles),
    ["hermes.installEnv", release?.installEnv ?? {}],
    ...Object.entries(installers).map(([name, { env }]): [string, object] => [`installers.${name}.env`, env]),
    ["signing", signing ?? {}],
  ];
  return places.flatMap(([item, values]) =>
    Object.entries(values).flatMap(([key, value]) =>
      isSecretRef(value) ? [{ source: describeSource(value.secret), item, key }] : [],
    ),
  );
}

/** Each of `uses` that is not among `others`, once. */
export function without(uses: Use[], others: Use[]): Use[] {
  const left = new Map(uses.map((use) => [canonical(use), use]));
  for (const use of others) left.delete(canonical(use));
  return [...left.values()];
}
