// Where profiles live inside a Hermes home.

export const defaultProfile = "default";

export const profileNamePattern = /^[a-z0-9][a-z0-9_-]{0,63}$/;

/** Where a profile that is served keeps its data. The default profile's is the home itself. */
export function servedFolder(hermesHome: string, profile: string): string {
  return profile === defaultProfile ? hermesHome : `${hermesHome}/profiles/${profile}`;
}

/** Where a parked or removed profile keeps its data. No release serves this folder, and Hermes's backups include it. */
export function parkedFolder(hermesHome: string, profile: string): string {
  return `${hermesHome}/profiles/.off/${profile}`;
}

/** The secondary profile whose `servedFolder` this is. */
export function profileAt(folder: string): { hermesHome: string; profile: string } | undefined {
  const [, hermesHome, profile] = /^(.+)\/profiles\/([^/.]+)$/.exec(folder) ?? [];
  return hermesHome && profile ? { hermesHome, profile } : undefined;
}

/** The profile that is served from this folder, and the Hermes home that it is in. The folder may be the home itself. */
export const profileOf = (folder: string): string => profileAt(folder)?.profile ?? defaultProfile;
export const hermesHomeOf = (folder: string): string => profileAt(folder)?.hermesHome ?? folder;

/** What a gateway reads from a profile's folder when it starts, and may not look at again. See `readsAfresh`. */
export const readAtStart = ["config.yaml", ".env", "skills", "plugins"];
