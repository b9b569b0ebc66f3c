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

/** Where a declared profile's data is once the inventory is applied. */
export function profileFolder(hermesHome: string, profile: string, { parked }: { parked?: boolean } = {}): string {
  return parked ? parkedFolder(hermesHome, profile) : servedFolder(hermesHome, profile);
}

/** The secondary profile that a path belongs to, parked or not. */
export function profileOfPath(hermesHome: string, path: string): string | undefined {
  const prefix = `${hermesHome}/profiles/`;
  return path.startsWith(prefix) ? /^(?:\.off\/)?([^/]+)/.exec(path.slice(prefix.length))?.[1] : undefined;
}
