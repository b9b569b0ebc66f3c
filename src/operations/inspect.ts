// Where `converge` is handed the features' kinds.
import { kinds } from "../../components/kinds.js";
import type { Host, Observed } from "../converge/index.js";
import { inspectWith, type Inspection, type InspectOptions } from "../converge/inspect.js";
import { withLock } from "../converge/lock.js";
import { parseManifests, type Manifests } from "../converge/manifest.js";
import { Transaction } from "../converge/transaction.js";

export function inspect(host: Host, options?: InspectOptions): Promise<Inspection> {
  return inspectWith(kinds, host, options);
}

export function readManifests({ layout, target }: Host, observed: Observed): Manifests {
  return parseManifests(kinds, layout, target.scope, observed);
}

/** For a caller that has the lock. If the host is undoing an interrupted change, waits and looks again. */
export async function whenSettled<Found extends { changing: boolean }>(
  host: Host,
  look: () => Promise<Found>,
): Promise<Found> {
  const found = await look();
  if (!found.changing) return found;
  host.progress("waiting for the host to undo an earlier change");
  await Transaction.settle(host);
  return look();
}

/** Waits for `work`, and takes the host's secrets out of its error if it fails. */
export function redactingErrors<Result>(host: Host, work: Promise<Result>): Promise<Result> {
  return work.catch((error: unknown) => Promise.reject(host.redacted(error)));
}

/** Runs `work` under the host's lock, or the lock in `folder`, with its errors redacted. */
export function underLock<Result>(
  host: Host,
  work: (run: string) => Promise<Result>,
  folder?: string,
): Promise<Result> {
  return redactingErrors(host, withLock(host, work, folder));
}
