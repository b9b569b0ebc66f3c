// Which gateway serves which profile.
import { defaultProfile } from "../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import type { CotalSpec } from "../cotal/schema.js";
import type { ProfileState } from "./host/states.js";
import type { AgentSpec, ProfileSpec } from "./schema.js";

/** The part of a host that its profiles depend on. */
export interface ProfileHost extends AgentSpec {
  hermes: { version: string; method?: string; packages?: string[] };
  profiles: Record<string, ProfileSpec>;
  cotal?: CotalSpec;
}

/** The Cotal seat that is this profile's gateway, in place of one of ours. */
export function seatOn(profile: string, { cotal }: Pick<ProfileHost, "cotal">): string | undefined {
  return Object.entries(cotal?.seats ?? {}).find(([, seat]) => seat.profile === profile)?.[0];
}

export function stateOf({ parked, standalone }: ProfileSpec): ProfileState {
  if (parked) return "parked";
  return standalone ? "standalone" : "multiplexed";
}

/** The named profiles, sorted, with `inheritEnv` applied. A profile that a Cotal seat adopts becomes standalone. */
export function profilesOf(host: ProfileHost): [string, ProfileSpec][] {
  return Object.entries(host.profiles)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, profile]) => {
      const inherited = Object.entries(host.env).filter(([variable]) => profile.inheritEnv.includes(variable));
      const standalone = profile.standalone || seatOn(name, host) !== undefined;
      return [name, { ...profile, standalone, env: { ...Object.fromEntries(inherited), ...profile.env } }];
    });
}

export function profilesThatAre(state: ProfileState, host: ProfileHost): [string, ProfileSpec][] {
  return profilesOf(host).filter(([, profile]) => stateOf(profile) === state);
}

/** The value that `gateway.multiplex_profiles` must have, if it matters. */
export function multiplexes(host: ProfileHost): boolean | undefined {
  const states = profilesOf(host).map(([, profile]) => stateOf(profile));
  if (states.includes("multiplexed")) return true;
  // A release that mixes layouts rewrites `false`, and leaves standalone profiles alone anyway.
  return states.includes("standalone") && !abilitiesOf(host.hermes.version).mixesLayouts ? false : undefined;
}

export interface Agent {
  profile: string;
  /** The dotted prefix of its keys in the host's spec: `profiles.NAME.`, or empty for the default profile. */
  prefix: string;
  state: ProfileState | "default";
  /** As declared for it, without the config that it inherits. */
  settings: AgentSpec;
}

/** The default profile and every other that is not parked. A parked host has none. */
export function agentsInService(host: ProfileHost & { parked: boolean }): Agent[] {
  return host.parked ? [] : agentsOf(host).filter(({ state }) => state !== "parked");
}

export function agentsOf(host: ProfileHost): Agent[] {
  const others = profilesOf(host).map(([profile, settings]): Agent => ({
    profile,
    prefix: `profiles.${profile}.`,
    state: stateOf(settings),
    settings,
  }));
  return [{ profile: defaultProfile, prefix: "", state: "default", settings: host }, ...others];
}
