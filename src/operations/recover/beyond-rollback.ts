// What an apply can change and `rollback` cannot put back.
import { kinds } from "../../../components/kinds.js";
import { installerChange } from "../../../components/extras/host/installers.js";
import type { Target } from "../../converge/declaration.js";
import type { Manifest } from "../../converge/manifest.js";
import { fingerprint } from "../../hash.js";
import type { PastRun } from "../history.js";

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

/**
 * The installers that changed with the apply of `until`, or since. They are resources of their own, so only the receipts
 * show it. One that runs before its host counts if it ran from the same commit, after the apply before that one.
 */
export function installersChanged(runs: PastRun[], until: string, { installers = {} }: Target): string[] {
  const isApplied = ({ action, outcome }: PastRun): boolean => action === "apply" && outcome === "confirmed";
  const undone = runs.findIndex((one) => isApplied(one) && Date.parse(one.endedAt!) >= Date.parse(until));
  if (undone < 0) return [];
  const first = runs.slice(0, undone).findLastIndex(isApplied) + 1;
  const early = Object.entries(installers).flatMap(([name, { before }]) =>
    before ? installerChange(name, "add").item : [],
  );
  const items = runs.flatMap(({ changes = [], commit }, index) =>
    changes
      .filter(({ kind, cause }) => kind === "installer" && cause === "pending" && index >= first)
      .filter(({ item }) => index > undone || (early.includes(item) && commit === runs[undone]!.commit)),
  );
  return [...new Set(items.map(({ item }) => `the ${item}`))];
}
