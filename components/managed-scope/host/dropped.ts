// Whenever Hermes saves a whole config.yaml, it leaves out the keys that its managed scope has. They stay in effect.
import { posix } from "node:path";
import { placeOf, type Observed } from "../../../src/converge/index.js";
import type { Manifest } from "../../../src/converge/manifest.js";
import { FleetError } from "../../../src/errors.js";
import { formatOf, type SharedFile } from "../../../src/formats/index.js";
import { canonical } from "../../../src/hash.js";
import { isAccessKey } from "../../../src/hermes/access-keys.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";
import type { Json } from "../../../src/json.js";
import { saltedHash } from "../../../src/secrets/hash.js";
import type { LockedAgents } from "../render.js";

export interface AppliedScope {
  agents: LockedAgents;
  /** The managed folder that each agent's processes read, by the agent's folder. */
  folders: Record<string, string>;
  /** A salted hash of each file, by its path. */
  files: Record<string, string>;
}

declare module "../../../src/converge/declaration.js" {
  interface Applied {
    managedScope?: AppliedScope;
  }
}

export const profileOf = (folder: string): string => profileAt(folder)?.profile ?? defaultProfile;

/** Undefined for a file that is broken or unreadable, which Hermes ignores too. */
export function readManaged(path: string, observed: Observed): SharedFile | undefined {
  try {
    return formatOf(path).parse(observed.file(path)?.bytes ?? Buffer.alloc(0));
  } catch (error) {
    if (error instanceof FleetError) return undefined;
    throw error;
  }
}

/** Whether this is the value that was last applied. */
export function isApplied(value: Json | undefined, path: string, key: string, manifest?: Manifest): value is Json {
  if (value === undefined || !manifest) return false;
  return manifest.applied.keys?.[path]?.[key]?.hash === saltedHash(manifest.salt, canonical(value));
}

/** Our keys that the agent's file lacks, and that its managed folder still gives as they were applied. */
export function droppedKeys(
  path: string,
  file: SharedFile,
  manifest: Manifest | undefined,
  observed: Observed,
): Map<string, Json> {
  const { keys = {}, managedScope } = manifest?.applied ?? {};
  const folder = managedScope?.folders[posix.dirname(path)];
  if (!folder || !path.endsWith("/config.yaml") || !observed.file(placeOf(path, observed))) return new Map();
  const missing = Object.keys(keys[path] ?? {}).filter((key) => isAccessKey(key) && file.get(key) === undefined);
  const managed = missing.length > 0 ? readManaged(`${folder}/config.yaml`, observed) : undefined;
  return new Map(
    missing.flatMap((key) => {
      const value = managed?.get(key);
      return isApplied(value, path, key, manifest) ? [[key, value]] : [];
    }),
  );
}

/** The file as Hermes reads it. An edit still starts from the file's own text. */
export function withDropped(file: SharedFile, dropped: Map<string, Json>): SharedFile {
  if (dropped.size === 0) return file;
  return {
    get: (key) => dropped.get(key) ?? file.get(key),
    values: () => file.values(),
    edit: (all) => file.edit(all),
  };
}
