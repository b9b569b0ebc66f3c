import { cached } from "../cache.js";
import { isMap } from "../json.js";
import { channelKindsOf, IDENTITY_ALSO_AT, type ChannelKind } from "./channel-table.js";
import { modelSdksOf, type ModelUser } from "./model-sdks.js";
import { abilitiesOf } from "./releases.js";

/** The declared keys of one profile's config.yaml and .env. A reference to a secret counts as a value that is set. */
export interface Settings {
  config?: Record<string, unknown>;
  env?: Record<string, unknown>;
  /** Chorus's plugin adds a channel. */
  chorus?: object;
}

/** One agent as the inventory has it. */
interface Agent extends Settings, ModelUser {
  mcpServers?: object;
  preloop?: object;
}

/** A host has the settings of its default agent, and its other agents under `profiles`. */
interface Host extends Agent {
  hermes: { version: string };
  profiles?: Record<string, Agent>;
}

export interface Channel extends ChannelKind {
  /** The port that it listens on with these settings, unless there is none or it is given as a secret. */
  port?: number;
  /** The values of `lockedBy`, as text or references to secrets. Empty when the first is not declared. */
  identity: unknown[];
}

/** One Chorus key may serve several gateways, so the channel has no identity to lock. */
export const chorusChannel: Channel = { name: "chorus", identity: [] };

type Lookup = (key: string) => unknown;

/** The channels that this release starts with these settings, in a gateway of their own. Sorted by name. */
export function declaredChannels(settings: Settings, version: string): Channel[] {
  const bundled = kindsNamedIn(settings, version).flatMap((kind) => {
    const lookUp = lookupFor(kind.name, settings, version);
    const starts = isEnabled(kind, lookUp) && !isDisabledByRelay(kind, settings, version);
    return starts ? [{ ...kind, port: portOf(kind, lookUp), identity: identityOf(kind, lookUp) }] : [];
  });
  return settings.chorus ? [...bundled, chorusChannel].sort((a, b) => (a.name < b.name ? -1 : 1)) : bundled;
}

/** Like `declaredChannels`, for a profile that shares the default profile's gateway. */
export function sharedChannels(settings: Settings, version: string): Channel[] {
  const { mirroredChannels } = abilitiesOf(version);
  return declaredChannels(settings, version).filter(({ name }) => !mirroredChannels.includes(name));
}

/**
 * The extras to install for a host and its profiles, and the Python modules that show they are there. With a package
 * manager they come on top of `all`, which `pm install` takes only when it is given no `--extra`.
 */
export function requirementsOf(host: Host): { extras: string[]; modules: string[] } {
  const { version } = host.hermes;
  const { hasPackageManager } = abilitiesOf(version);
  // Parked profiles count, so that parking installs nothing.
  const agents = [host, ...Object.values(host.profiles ?? {})];
  const needs = [
    ...agents.flatMap((agent) => declaredChannels(agent, version)),
    ...(hasPackageManager ? agents.flatMap(modelSdksOf) : []),
    ...(agents.some(usesMcp) ? [{ extras: hasPackageManager ? [] : ["mcp"], modules: ["mcp"] }] : []),
  ];
  const all = (field: "extras" | "modules") => [...new Set(needs.flatMap((need) => need[field] ?? []))].sort();
  return { extras: all("extras"), modules: all("modules") };
}

function usesMcp({ config, mcpServers, preloop, chorus }: Agent): boolean {
  const hasServers = [config?.mcp_servers, mcpServers].some((named) => isMap(named) && Object.keys(named).length > 0);
  return hasServers || Boolean(preloop ?? chorus);
}

/** The declared key of the API server, as text or a reference to a secret. */
export function apiKeyOf(settings: Settings, version: string): unknown {
  return ["API_SERVER_KEY", "extra.key"].map(lookupFor("api_server", settings, version)).find(isSet);
}

/** The shortest `API_SERVER_KEY` that Hermes accepts. */
export const shortestApiKey = 16;

/** An empty key means that there is no key, so it does not count as too short. */
export function isShortApiKey(key: unknown): boolean {
  return typeof key === "string" && key !== "" && key.trim().length < shortestApiKey;
}

/** By version and key names, which most of a fleet's agents share. */
const namedKinds = new Map<string, ChannelKind[]>();

/** Only channels that the settings mention can be enabled. Skipping the rest speeds up every profile's checks. */
function kindsNamedIn({ config, env }: Settings, version: string): ChannelKind[] {
  const blocks = [config, config?.platforms, config?.gateway, dig(config, "gateway.platforms")].filter(isMap);
  const names = new Set([...blocks, env ?? {}].flatMap(Object.keys));
  const isNamed = (groups: string[][] = []) => groups.some((group) => group.some((key) => names.has(key)));
  return cached(namedKinds, JSON.stringify([version, ...names]), () =>
    channelKindsOf(version).filter(
      ({ name, enabledBy, forcedBy }) => names.has(name) || isNamed(enabledBy) || isNamed(forcedBy),
    ),
  );
}

/** The dotted keys of config.yaml at which Hermes looks for one setting of a channel. The first one found wins. */
export function configKeysOf(channel: string, key: string, version: string): string[] {
  const { readsFlatChannelKeys } = abilitiesOf(version);
  const parents = [...(readsFlatChannelKeys ? ["gateway"] : []), "platforms", "gateway.platforms"];
  const nested = (one: string): string[] => parents.map((parent) => `${parent}.${channel}.${one}`);
  if (key === "enabled") return [`${channel}.enabled`, ...nested(key)];
  const flat = readsFlatChannelKeys && /^extra\.(.+)/.exec(key)?.[1];
  return flat ? [...nested(key), `${channel}.${key}`, `${channel}.${flat}`, ...nested(flat)] : nested(key);
}

function lookupFor(channel: string, { config, env }: Settings, version: string): Lookup {
  return (key) => {
    if (/^[A-Z]/.test(key)) return env?.[key];
    const values = configKeysOf(channel, key, version).map((one) => dig(config, one));
    const value = values.find((one) => one !== undefined);
    const variable = typeof value === "string" && /^\$\{(\w+)\}$/.exec(value)?.[1];
    return variable ? (env?.[variable] ?? value) : value;
  };
}

export function dig(config: unknown, key: string): unknown {
  if (!isMap(config)) return undefined;
  const dot = key.indexOf(".");
  return dot < 0 ? config[key] : dig(config[key.slice(0, dot)], key.slice(dot + 1));
}

function isEnabled(kind: ChannelKind, lookUp: Lookup): boolean {
  const isSatisfied = (key: string) => (/enabled$/i.test(key) ? isTrue(lookUp(key)) : isSet(lookUp(key)));
  const anyGroup = (groups: string[][] = []) => groups.some((group) => group.every(isSatisfied));
  // Only WhatsApp has a variable that turns it off.
  if (kind.name === "whatsapp" && /^(false|0|no)$/.test(textOf(lookUp("WHATSAPP_ENABLED")))) return false;
  if (anyGroup(kind.forcedBy)) return true;
  const enabled = lookUp("enabled");
  return enabled === undefined ? anyGroup(kind.enabledBy) : isTrue(enabled);
}

function isDisabledByRelay({ name }: ChannelKind, settings: Settings, version: string): boolean {
  const { GATEWAY_RELAY_URL: relay, GATEWAY_RELAY_ALLOW_DIRECT_PLATFORMS: allowsOthers } = settings.env ?? {};
  if (!isSet(relay) || isTrue(allowsOthers) || !abilitiesOf(version).relayIsExclusive) return false;
  const isRelayOn = isTrue(lookupFor("relay", settings, version)("enabled") ?? true);
  return isRelayOn && !["api_server", "relay", "webhook"].includes(name);
}

function portOf({ listens }: ChannelKind, lookUp: Lookup): number | undefined {
  if (!listens) return undefined;
  const firstSet = (keys: string[]) => keys.map(lookUp).find(isSet);
  if (listens.onlyWith) {
    const mode = firstSet(listens.onlyWith.keys);
    if (mode === undefined || (listens.onlyWith.value && textOf(mode) !== listens.onlyWith.value)) return undefined;
  }
  return Number(textOf(firstSet(listens.keys) ?? listens.default)) || undefined;
}

function identityOf({ lockedBy = [] }: ChannelKind, lookUp: Lookup): unknown[] {
  const parts = lockedBy.map((key) => [key, ...(IDENTITY_ALSO_AT[key] ?? [])].map(lookUp).find(isSet) ?? "");
  return parts[0] ? parts : [];
}

function isSet(value: unknown): boolean {
  return value !== undefined && value !== null && value !== "";
}

export function isTrue(value: unknown): boolean {
  return isMap(value) || /^(1|true|yes|on)$/.test(textOf(value));
}

function textOf(value: unknown): string {
  const isScalar = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
  return isScalar ? String(value).trim().toLowerCase() : "";
}
