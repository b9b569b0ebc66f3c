// A failure says nothing about settings that an apply has since replaced, or that were rolled back. Receipts tell which.
import type { Change } from "../../../src/converge/index.js";

type PastChange = Pick<Change, "item" | "key"> & { kind: string };

/** One run, as the host's receipts have it. */
export interface PastRun {
  at: string;
  endedAt?: string;
  outcome: string;
  changes?: PastChange[];
}

export type Matcher = (change: PastChange) => boolean;

const secondsOf = (time = ""): number => Date.parse(time) / 1000;

/** Whether such a change was confirmed after this time. */
export function isChangedSince(at: number, runs: PastRun[], matches: Matcher): boolean {
  return runs.some((run) => run.outcome === "confirmed" && secondsOf(run.endedAt) > at && run.changes?.some(matches));
}

/** Whether this time fell within such a change, which was then undone. The guard's receipt has whole seconds. */
export function isWithinUndone(at: number, runs: PastRun[], matches: Matcher): boolean {
  const isWithin = (run: PastRun): boolean => secondsOf(run.at) <= at && at < secondsOf(run.endedAt) + 1;
  return runs.some((run) => run.outcome === "rolled back" && isWithin(run) && run.changes?.some(matches));
}

export const ofRelease: Matcher = ({ kind }) => kind === "release";

/** A profile's model, its address or its credentials. `variables` are those of its `.env` that the model depends on. */
export const ofModel =
  (folder: string, variables: string[]): Matcher =>
  ({ item, key = "" }) =>
    (item === `${folder}/config.yaml` && /^(model|providers|custom_providers|fallback_\w+)(\.|$)/.test(key)) ||
    (item === `${folder}/.env` && variables.includes(key));
