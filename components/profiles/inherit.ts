// The settings that each profile ends up with.
import { isIssuedRef } from "../../src/converge/issued.js";
import { channelKindsOf } from "../../src/hermes/channel-table.js";
import { apiKeyOf, declaredChannels, dig } from "../../src/hermes/channels.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { isMap, mapDefined } from "../../src/json.js";
import { findCredentials, looksSecret } from "../../src/secrets/credentials.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import type { Config, Env } from "../settings/schema.js";
import { multiplexes, profilesThatAre, type ProfileHost } from "./layout.js";
import type { AgentSpec, ProfileSpec } from "./schema.js";

interface Settings {
  config: Config;
  env: Env;
}

/** Like a channel's own section, these describe the default profile's gateway and tools, not how an agent behaves. */
const notInherited = ["gateway", "multiplex_profiles", "platforms", "mcp_servers", "plugins", "secrets"];

export function defaultSettings(host: ProfileHost): Settings {
  const layout = { gateway: { multiplex_profiles: multiplexes(host) } };
  return { config: overlay(ownConfig(host), layout), env: host.env };
}

/** A named profile's settings, inherited config included. `profile` must come from `profilesOf`. */
export function profileSettings(host: ProfileHost, profile: ProfileSpec): Settings {
  const channels = channelKindsOf(host.hermes.version);
  const shared = Object.entries(host.config).filter(
    ([section]) => !notInherited.includes(section) && !channels.some(({ name }) => name === section),
  );
  const inherited = withoutCredentials(Object.fromEntries(shared), profile.env);
  // Chorus gives the profile a working folder of its own.
  const ownFolder = dig(profile, "chorus") ? { terminal: { cwd: null } } : {};
  return {
    config: overlay(inherited, ownFolder, ownConfig(profile), layoutConfig(host, profile)),
    env: { ...sharedApiKey(host, profile), ...profile.env },
  };
}

/**
 * The host's API key opens `/p/NAME/v1` on every release, unless the profile has a key of its own. That grants nothing
 * new: whoever has the host's key can run commands in the account that has all its profiles.
 */
function sharedApiKey(host: ProfileHost, { standalone }: ProfileSpec): Env {
  const { version } = host.hermes;
  if (standalone || !abilitiesOf(version).keysApiByProfile) return {};
  const key = declaredChannels(host, version).some(({ name }) => name === "api_server") && apiKeyOf(host, version);
  // A `${NAME}` that the inventory cannot fill in would not be filled in there either.
  return isSecretRef(key) || (typeof key === "string" && !key.includes("${")) ? { API_SERVER_KEY: key } : {};
}

export function ownConfig({ config, mcpServers }: AgentSpec): Config {
  return overlay(config, { mcp_servers: mcpServers });
}

/** Maps merge. Anything else replaces, `null` included, which is then not owned. */
export function overlay(...layers: object[]): Config {
  const merges = (value: unknown): value is object => isMap(value) && !isSecretRef(value) && !isIssuedRef(value);
  const whole = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer as Config))) {
    const below = whole.get(key);
    if (value !== undefined) whole.set(key, merges(below) && merges(value) ? overlay(below, value) : value);
  }
  return Object.fromEntries(whole) as Config;
}

function layoutConfig(host: ProfileHost, profile: ProfileSpec): object {
  const { version } = host.hermes;
  const { mixesLayouts, reportsChannelsByProfile } = abilitiesOf(version);
  if (profile.standalone) return mixesLayouts ? { gateway: { standalone: true } } : {};
  if (reportsChannelsByProfile) return {};
  // Otherwise the gateway tries another profile's channel here too, and reports that working bot as disconnected.
  const own = declaredChannels(profile, version).map(({ name }) => name);
  const others = [host, ...profilesThatAre("multiplexed", host).map(([, one]) => one)];
  const otherChannels = others
    .flatMap((one) => declaredChannels(one, version))
    .filter(({ name, enabledBy }) => enabledBy && !own.includes(name));
  return { platforms: Object.fromEntries(otherChannels.map(({ name }) => [name, { enabled: false }])) };
}

function withoutCredentials(config: Config, env: Env): Config {
  return mapDefined(config, (value, key) => {
    // The local model's key goes with its address, which is inherited.
    if (isIssuedRef(value)) return value;
    if (isMap(value) && !isSecretRef(value)) return withoutCredentials(value, env);
    return containsCredential(key, value, env) ? undefined : value;
  });
}

/** A `${NAME}` that the profile lacks counts: a shared gateway would fill it in from the default profile. */
function containsCredential(key: string, value: unknown, env: Env): boolean {
  if (isSecretRef(value)) return true;
  if (Array.isArray(value)) return value.some((member) => containsCredential(key, member, env));
  if (isMap(value)) return Object.entries(value).some(([name, member]) => containsCredential(name, member, env));
  if (typeof value !== "string") return false;
  const variables = [...value.matchAll(/\$\{(?:env:)?(\w+)\}/g)].map(([, name]) => name!);
  if (variables.length > 0) return variables.some((name) => !Object.hasOwn(env, name));
  return looksSecret(key) || findCredentials(value).length > 0;
}
