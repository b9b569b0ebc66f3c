import type { Irreversible } from "../../../src/converge/index.js";
import { defaultProfile, profileAt } from "../../../src/hermes/profile-folders.js";

/** For a section that is recorded by folder. */
export function byProfile(what: string, applied: object): Irreversible[] {
  return Object.entries(applied).map(([folder, value]: [string, unknown]) => ({
    what,
    profile: profileAt(folder)?.profile ?? defaultProfile,
    value,
  }));
}
