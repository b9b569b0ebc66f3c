import { posix } from "node:path";
import { placeOf, type Planning } from "../../../src/converge/index.js";
import { formatOf } from "../../../src/formats/index.js";
import { fingerprint, sha256 } from "../../../src/hash.js";
import { plannedBytes } from "./agents.js";

/**
 * Takes keys that we never wrote out of a declared agent's file, on top of the edits planned so far, and keeps a copy.
 * `path` is where the file is while its profile is served.
 */
export function removeKeys(path: string, keys: string[], planning: Planning): void {
  const { plan, earlier, observed } = planning;
  const found = placeOf(path, observed);
  const move = earlier.moves.find(({ from }) => posix.dirname(found) === from);
  const edits = new Map(keys.map((key) => [key, undefined]));
  const bytes = observed.file(found)?.bytes;
  plan.replace({
    path: move ? `${move.to}/${posix.basename(path)}` : found,
    ...(move && { readFrom: found }),
    content: formatOf(path).parse(plannedBytes(found, planning)).edit(edits),
    mode: "600",
    readAs: bytes ? sha256(bytes) : null,
    keepCopy: true,
  });
}

/** The manifest's record of what applies have taken away. It changes with each, so that `rollback` knows of them. */
export function recordTaken(applied: string | undefined, { plan }: Planning): string | undefined {
  return plan.changes.length > 0 ? fingerprint([applied, plan.changes.map(({ item, key }) => [item, key])]) : applied;
}
