// What an apply can change and `rollback` cannot put back.
import { kinds } from "../../../components/kinds.js";
import type { Manifest } from "../../converge/manifest.js";
import { fingerprint } from "../../hash.js";

/** A hash for each such thing, by its name in words. This is how rollback records store them. */
export type Marks = Record<string, string>;

/** The mark of a gateway that was applied before its settings were recorded. */
const unknown = fingerprint([undefined]);

export function marksOf({ applied }: Pick<Manifest, "applied">): Marks {
  const all = kinds.flatMap((kind) => {
    const section = (applied as Record<string, unknown>)[kind.section];
    return (section !== undefined && kind.irreversible?.(section)) || [];
  });
  return Object.fromEntries(
    all
      .filter(({ value }) => Object.keys(value as object).length > 0)
      .map(({ what, profile, value }) => [profile ? `${what} [profile ${profile}]` : what, fingerprint(value)]),
  );
}

/** What is no longer as it was marked. With `profile`, what belongs to another profile does not count. */
export function changedSince(was: Marks, now: Marks, profile?: string): string[] {
  const concerns = (what: string): boolean =>
    profile === undefined || !what.includes("[profile ") || what.endsWith(`[profile ${profile}]`);
  return [...new Set([...Object.keys(was), ...Object.keys(now)])].filter(
    (what) => was[what] !== now[what] && was[what] !== unknown && concerns(what),
  );
}
