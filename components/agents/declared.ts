import type { OwnedKeys, Target } from "../../src/converge/declaration.js";
import { gatewaysOf } from "../../src/converge/gateway/declared.js";
import type { GatewayRef } from "../../src/converge/gateway/health.js";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { newestTested } from "../../src/hermes/releases.js";

/** One profile of a host, as the declaration has it. */
export interface DeclaredAgent {
  profile: string;
  /** Where its data is while it is served. */
  folder: string;
  /** The inventory parks it, or its host. */
  isParked: boolean;
  /** The gateway of ours that serves it. An agent that is parked, or that a Cotal seat runs, has none. */
  gateway?: GatewayRef;
  /** Its declared keys in `config.yaml` and `.env`. The host may have more. */
  config: OwnedKeys;
  env: OwnedKeys;
}

/** The default profile, then the others by name. */
export function declaredAgents(target: Target): DeclaredAgent[] {
  const { release, profiles, keys = {}, services } = target;
  const hermesHome = release?.hermesHome ?? profiles?.hermesHome;
  if (!hermesHome) return [];
  const gateways = gatewaysOf(target);
  const names = [...(release ? [defaultProfile] : []), ...Object.keys(profiles?.states ?? {}).sort()];
  return names.map((profile) => {
    const folder = servedFolder(hermesHome, profile);
    return {
      profile,
      folder,
      isParked: Boolean(release && !services) || profiles?.states[profile] === "parked",
      gateway: gateways.find(({ role }) => role.home === folder || role.profiles?.includes(profile)),
      config: keys[`${folder}/config.yaml`] ?? {},
      env: keys[`${folder}/.env`] ?? {},
    };
  });
}

/** The folders of all the agents that this one's gateway serves, beginning with the gateway's own. */
export function foldersServedWith({ gateway }: DeclaredAgent): string[] {
  if (!gateway) return [];
  const { home, profiles = [] } = gateway.role;
  return [home, ...profiles.map((profile) => servedFolder(home, profile))];
}

export const versionOf = ({ release }: Target): string => release?.version ?? newestTested;
