// The settings that each profile ends up with.
import { CHANNEL_KINDS } from "../../src/hermes/channel-table.js";
import { declaredChannels } from "../../src/hermes/channels.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { isMap } from "../../src/json.js";
import { findCredentials, looksSecret } from "../../src/secrets/credentials.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import type { Config, Env } from "../settings.js";
import { multiplexes, profilesThatAre, type ProfileHost } from "./layout.js";
import type { AgentSpec, ProfileSpec } from "./schema.js";

interface Settings {
  config: Config;
  env: Env;
}

/** Sections that describe the default profile's gateway, bots and tools, and not how an agent behaves. */
const notInherited = new Set([
  ...["gateway", "multiplex_profiles", "platforms", "mcp_servers", "plugins", "secrets"],
  ...CHANNEL_KINDS.map(({ name }) => name),
]);

export function defaultSettings(host: ProfileHost): Settings {
  const layout = { gateway: { multiplex_profiles: multiplexes(host) } };
  return { config: overlay(ownConfig(host), layout), env: host.env };
}

/** `profile` is as `profilesOf` gives it. */
export function profileSettings(host: ProfileHost, profile: ProfileSpec): Settings {
  const shared = Object.entries(host.config).filter(([section]) => !notInherited.has(section));
  const inherited = withoutCredentials(Object.fromEntries(shared), profile.env);
  // Chorus gives the profile a working folder of its own.
  const ownFolder = profile.chorus ? { terminal: { cwd: null } } : {};
  return { config: overlay(inherited, ownFolder, ownConfig(profile), layoutConfig(host, profile)), env: profile.env };
}

export function ownConfig({ config, mcpServers }: AgentSpec): Config {
  return overlay(config, { mcp_servers: mcpServers });
}

/** Maps merge. Anything else replaces, `null` included, which is then not owned. */
export function overlay(...layers: object[]): Config {
  const merges = (value: unknown): value is object => isMap(value) && !isSecretRef(value);
  const whole = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer as Config))) {
    const below = whole.get(key);
    if (value !== undefined) whole.set(key, merges(below) && merges(value) ? overlay(below, value) : value);
  }
  return Object.fromEntries(whole) as Config;
}

function layoutConfig(host: ProfileHost, profile: ProfileSpec): object {
  const { mixesLayouts, reportsChannelsByProfile } = abilitiesOf(host.hermes.version);
  if (profile.standalone) return mixesLayouts ? { gateway: { standalone: true } } : {};
  if (reportsChannelsByProfile) return {};
  // Otherwise the gateway tries another profile's channel here too, and reports that working bot as disconnected.
  const own = declaredChannels(profile).map(({ name }) => name);
  const others = [host, ...profilesThatAre("multiplexed", host).map(([, one]) => one)];
  const foreign = others.flatMap(declaredChannels).filter(({ name, enabledBy }) => enabledBy && !own.includes(name));
  return { platforms: Object.fromEntries(foreign.map(({ name }) => [name, { enabled: false }])) };
}

function withoutCredentials(config: Config, env: Env): Config {
  const kept = Object.entries(config).flatMap(([key, value]): [string, Config[string]][] => {
    if (isMap(value) && !isSecretRef(value)) return [[key, withoutCredentials(value, env)]];
    return holdsCredential(key, value, env) ? [] : [[key, value]];
  });
  return Object.fromEntries(kept);
}

/** A `${NAME}` that the profile lacks counts: a shared gateway would fill it in from the default profile. */
function holdsCredential(key: string, value: unknown, env: Env): boolean {
  if (isSecretRef(value)) return true;
  if (Array.isArray(value)) return value.some((member) => holdsCredential(key, member, env));
  if (isMap(value)) return Object.entries(value).some(([name, member]) => holdsCredential(name, member, env));
  if (typeof value !== "string") return false;
  const variables = [...value.matchAll(/\$\{(?:env:)?(\w+)\}/g)].map(([, name]) => name!);
  if (variables.length > 0) return variables.some((name) => !Object.hasOwn(env, name));
  return looksSecret(key) || findCredentials(value).length > 0;
}
