import type { Irreversible } from "../../../src/converge/index.js";
import { profileOf } from "../../../src/hermes/profile-folders.js";

/** Lists what `rollback` cannot put back, for a section that the manifest records by profile folder. */
export function byProfile(what: string, applied: object): Irreversible[] {
  return Object.entries(applied).map(([folder, value]: [string, unknown]) => ({
    what,
    profile: profileOf(folder),
    value,
  }));
}
