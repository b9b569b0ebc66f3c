import { posix } from "node:path";
import { placesOf, PlanPart } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";

/**
 * Removes the folders that a removal of files, or the undoing of an addition, leaves empty. Hermes takes an empty
 * folder for the user's own skill, and never puts the bundled one there. Paths are within the profile's folder.
 */
export function planEmptyFolders(folder: string, files: Record<"added" | "removed", string[]>, plan: PlanPart): void {
  plan.scripts.start.push(...removeIfEmpty(folder, files.removed));
  plan.scripts.undoStart.push(...removeIfEmpty(folder, files.added));
}

function removeIfEmpty(folder: string, files: string[]): string[] {
  const deepestFirst = [...new Set(files.flatMap(parentsOf))].sort().reverse();
  if (deepestFirst.length === 0) return [];
  return placesOf(folder).map((place) => sh`(cd ${place} && rmdir ${deepestFirst}) 2>/dev/null || true`);
}

/** Up to, and without, `skills` or `scripts` itself. */
function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent.includes("/") ? [parent, ...parentsOf(parent)] : [];
}
