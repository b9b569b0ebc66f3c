import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { localBackend, projectName } from "./pulumi.js";

const keptUpdates = 20;

/** A file backend keeps two copies of a stack's state for every update, for ever. This keeps those of the newest. */
export function pruneHistory(root: string, stack: string): void {
  const backend = localBackend(root);
  for (const part of backend ? ["history", "backups"] : []) {
    const folder = join(backend!, ".pulumi", part, projectName(root), stack);
    // Each file of an update is named for the same time, in nanoseconds.
    const stampOf = (name: string): string | undefined => /^[-.](\d{16,})\./.exec(name.slice(stack.length))?.[1];
    const names = existsSync(folder) ? readdirSync(folder).filter(stampOf) : [];
    const kept = [...new Set(names.map(stampOf))].sort().slice(-keptUpdates);
    for (const name of names.filter((one) => !kept.includes(stampOf(one)))) rmSync(join(folder, name), { force: true });
  }
}
