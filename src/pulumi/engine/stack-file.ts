// Pulumi writes a salt into a stack's file at its first run, which would leave the repository dirty.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseDocument } from "yaml";

const hasSecretsSettings = (file: string): boolean =>
  /^(encryptionsalt|secretsprovider):/m.test(readFileSync(file, "utf8"));

/**
 * Pulumi's arguments to use a copy in `folder`. A file that has its secrets' settings already is not written to. With
 * the state's own `salt`, Pulumi derives one key from the passphrase instead of two, and each takes 0.2 s.
 */
export function configArguments(file: string, folder: string, salt?: string): string[] {
  if (hasSecretsSettings(file)) return [];
  const settings = parseDocument(readFileSync(file, "utf8"));
  if (salt) settings.set("encryptionsalt", salt);
  const copy = join(folder, "stack.yaml");
  writeFileSync(copy, settings.toString());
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
