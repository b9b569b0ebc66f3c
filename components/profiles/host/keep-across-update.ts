import type { Planning } from "../../../src/converge/kind.js";
import { sha256 } from "../../../src/hash.js";

/**
 * Another release may rewrite a file at its first start, and a rollback restores only what the swap wrote. So a change
 * of release also writes back, unchanged, each of these files that it would otherwise leave alone.
 */
export function keepAcrossUpdate(paths: string[], { plan, earlier, observed, layout }: Planning): void {
  if (!earlier.changedPaths.includes(layout.current)) return;
  const written = new Set([...earlier.writes, ...plan.writes].map(({ path }) => path));
  for (const path of paths.filter((one) => !written.has(one))) {
    const found = observed.file(path);
    if (found) plan.writes.push({ path, content: found.bytes, readAs: sha256(found.bytes) });
  }
}
