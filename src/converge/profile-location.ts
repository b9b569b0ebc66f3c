// A profile's folder is either served or parked, and only the host knows which. One round trip probes both.
import { posix } from "node:path";
import { BrokenFileError, parseSettingsFile, type SharedFile } from "../formats/index.js";
import { parkedFolder, profileAt } from "../hermes/profile-folders.js";
import type { Json } from "../json.js";
import { sh } from "../shell.js";
import type { Change } from "./change.js";
import type { Observed, Probe } from "./observe.js";

const listFolders = (hermesHome: string): string => sh`
  for folder in ${hermesHome}/profiles/* ${hermesHome}/profiles/.off/*; do
    [ ! -d "$folder" ] || printf '%s\\n' "$folder"
  done`;

export function foldersProbe(hermesHome: string): Probe {
  return { script: listFolders(hermesHome) };
}

export function foldersIn(hermesHome: string, observed: Observed): string[] {
  return observed.output(listFolders(hermesHome)).split("\n").filter(Boolean);
}

/** Runs the same probes on every place where this folder may be. */
export function probesWherever(folder: string, probes: (folder: string) => Probe | Probe[]): Probe[] {
  const at = profileAt(folder);
  if (!at) return [probes(folder)].flat();
  return [foldersProbe(at.hermesHome), probes(folder), probes(parkedFolder(at.hermesHome, at.profile))].flat();
}

/** Every place where this folder may be. */
export function placesOf(folder: string): string[] {
  const at = profileAt(folder);
  return at ? [folder, parkedFolder(at.hermesHome, at.profile)] : [folder];
}

/** Where a folder was found, or its usual place if it was not. */
export function whereNow(folder: string, observed: Observed): string {
  const at = profileAt(folder);
  if (!at) return folder;
  const parked = parkedFolder(at.hermesHome, at.profile);
  const found = foldersIn(at.hermesHome, observed);
  return found.includes(parked) && !found.includes(folder) ? parked : folder;
}

export function ownerOf(folder: string): Pick<Change, "profile"> {
  const at = profileAt(folder);
  return at ? { profile: at.profile } : {};
}

/** The real path of a shared file, which differs from its declared path while its profile is parked. */
export const placeOf = (path: string, observed: Observed): string =>
  `${whereNow(posix.dirname(path), observed)}/${posix.basename(path)}`;

export function parseShared(path: string, observed: Observed): SharedFile | BrokenFileError {
  return parseSettingsFile(path, observed.file(placeOf(path, observed))?.bytes);
}

/** The value of one key in a shared file. Undefined if the key is not set, or the file is broken. */
export function sharedValue(path: string, key: string, observed: Observed): Json | undefined {
  const file = parseShared(path, observed);
  return file instanceof BrokenFileError ? undefined : file.get(key);
}
