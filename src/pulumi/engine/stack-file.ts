// Pulumi writes a salt into a stack's file at its first run, which would leave the repository dirty.
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const hasSecretsSettings = (file: string): boolean =>
  /^(encryptionsalt|secretsprovider):/m.test(readFileSync(file, "utf8"));

/** Pulumi's arguments to use a copy in `folder`. A file that has its secrets' settings already is not written to. */
export function configArguments(file: string, folder: string): string[] {
  if (hasSecretsSettings(file)) return [];
  const copy = join(folder, "stack.yaml");
  copyFileSync(file, copy);
  return ["--config-file", copy];
}

/** For `stack init`, which takes no such argument. */
export async function keepingFile(file: string, work: () => Promise<unknown>): Promise<void> {
  const before = existsSync(file) && !hasSecretsSettings(file) ? readFileSync(file) : undefined;
  try {
    await work();
  } finally {
    if (before && !before.equals(readFileSync(file))) writeFileSync(file, before);
  }
}
