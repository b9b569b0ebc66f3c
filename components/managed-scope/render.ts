// Gives the declared keys that decide access through Hermes's managed scope too, where the agent cannot change them.
import type { Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { joinKey } from "../../src/formats/key-path.js";
import { isAccessKey, managedVariable } from "../../src/hermes/access-keys.js";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { profileSettings } from "../profiles/inherit.js";
import { agentsOf, seatOn, type ProfileHost } from "../profiles/layout.js";
import type { ProfileSpec } from "../profiles/schema.js";
import { leavesOf } from "../settings/schema.js";
import type { Place } from "../spec/feature.js";

/**
 * Which managed folder an agent's processes read. One folder serves a whole process, so the default profile's gateway
 * reads the `shared` one, with what all its profiles declare alike. A Cotal seat runs a Hermes that reads `none`.
 */
export type Reads = "shared" | "own" | "none";

/** The agents that have locked keys, by the folder that each is served from. */
export type LockedAgents = Record<string, Reads>;

declare module "../../src/converge/declaration.js" {
  interface Items {
    managedScope?: LockedAgents;
  }
}

type Host = ProfileHost & { gateway: { environment: Record<string, string> } };

export const managedRoot = (machine: Machine): string => `${layoutOf(machine).root}/managed`;

/** Has all of an agent's locked keys. `hermes config set` always goes by this one. */
export const ownFolder = (machine: Machine, profile: string): string => `${managedRoot(machine)}/${profile}`;
export const sharedFolder = (machine: Machine): string => `${managedRoot(machine)}/.shared`;

export function folderReadBy(profile: string, reads: Reads | undefined, machine: Machine): string | undefined {
  return reads === "shared" ? sharedFolder(machine) : reads === "own" ? ownFolder(machine, profile) : undefined;
}

/** Undefined for an agent with nothing to lock, and for one whose operator names a managed scope of their own. */
export function readsOf(name: string, host: Host, profile?: ProfileSpec): Reads | undefined {
  const { config, env } = profile ? profileSettings(host, profile) : host;
  if (profile?.parked || managedVariable in env || managedVariable in host.gateway.environment) return undefined;
  if (![...Object.keys(env), ...leavesOf(config).map(([path]) => joinKey(path))].some(isAccessKey)) return undefined;
  if (seatOn(name, host)) return "none";
  return profile?.standalone ? "own" : "shared";
}

/** For the service of an agent's gateway. */
export function managedEnvironment(
  profile: string,
  reads: Reads | undefined,
  machine: Machine,
): Record<string, string> {
  const folder = folderReadBy(profile, reads, machine);
  return folder ? { [managedVariable]: folder } : {};
}

export function managedScope(profile: string, reads: Reads | undefined, { hermesHome }: Place): Items {
  return reads ? { managedScope: { [servedFolder(hermesHome, profile)]: reads } } : {};
}

/** Each agent of a host that has locked keys. */
export function lockedAgentsOf(host: Host): [profile: string, reads: Reads][] {
  return agentsOf(host).flatMap(({ profile, settings }): [string, Reads][] => {
    const reads = readsOf(profile, host, profile === defaultProfile ? undefined : (settings as ProfileSpec));
    return reads ? [[profile, reads]] : [];
  });
}

/** What the `hermes` command needs to choose a folder. A profile that is in neither list reads its own. */
export function commandValues(host: Host, machine: Machine): Record<string, string> {
  const agents = lockedAgentsOf(host);
  const thatRead = (wanted: Reads): string =>
    agents.flatMap(([name, reads]) => (reads === wanted ? name : [])).join(" ");
  return { managed: managedRoot(machine), readShared: thatRead("shared"), readNone: thatRead("none") };
}
