import { isMap } from "../json.js";
import { CHANNEL_KINDS, IDENTITY_ALSO_AT, type ChannelKind } from "./channel-table.js";

/** The declared keys of one profile's config.yaml and .env. A reference to a secret counts as a value that is set. */
export interface Settings {
  config?: Record<string, unknown>;
  env?: Record<string, unknown>;
  /** Its plugin adds a channel. */
  chorus?: object;
}

/** One agent as the inventory has it. A host is one too, and holds the others. */
interface Agent extends Settings {
  mcpServers?: object;
  preloop?: object;
  profiles?: Record<string, Agent>;
}

export interface Channel extends ChannelKind {
  /** The port that it listens on with these settings, unless there is none or a secret hides it. */
  port?: number;
  /** The values of `lockedBy`, as text or references to secrets. Empty when the first is not declared. */
  identity: unknown[];
}

/** One key may serve several gateways, so it has no identity to lock. */
export const chorusChannel: Channel = { name: "chorus", extras: ["mcp"], modules: ["mcp"], identity: [] };

const blockParents = ["platforms", "gateway.platforms"];

type Lookup = (key: string) => unknown;

/** The channels that Hermes starts with these settings, sorted by name. */
export function declaredChannels(settings: Settings): Channel[] {
  const bundled = kindsNamedIn(settings).flatMap((kind) => {
    const lookUp = lookupFor(kind.name, settings);
    return isEnabled(kind, lookUp) ? [{ ...kind, port: portOf(kind, lookUp), identity: identityOf(kind, lookUp) }] : [];
  });
  return settings.chorus ? [...bundled, chorusChannel].sort((a, b) => (a.name < b.name ? -1 : 1)) : bundled;
}

/** The extras to install for a host and its profiles, and the Python modules that show they are there. */
export function requirementsOf(host: Agent): { extras: string[]; modules: string[] } {
  // Parked profiles count, so that parking installs nothing.
  const agents = [host, ...Object.values(host.profiles ?? {})];
  const needs: Pick<ChannelKind, "extras" | "modules">[] = agents.flatMap(declaredChannels);
  const servers = agents.flatMap(({ config, mcpServers }) => [config?.mcp_servers, mcpServers]);
  if (agents.some(({ preloop }) => preloop) || servers.some((named) => isMap(named) && Object.keys(named).length > 0))
    needs.push({ extras: ["mcp"], modules: ["mcp"] });
  const all = (field: "extras" | "modules") => [...new Set(needs.flatMap((need) => need[field] ?? []))].sort();
  return { extras: all("extras"), modules: all("modules") };
}

const enablingKeys = new Map(
  CHANNEL_KINDS.map((kind) => [kind, [...(kind.forcedBy ?? []), ...(kind.enabledBy ?? [])].flat()]),
);

/** No other kind can be enabled. Every check of every profile asks, so this spares it the rest of the table. */
function kindsNamedIn({ config, env }: Settings): ChannelKind[] {
  const blocks = [config, ...blockParents.map((parent) => dig(config, parent))].filter(isMap);
  const names = new Set([...blocks, env ?? {}].flatMap(Object.keys));
  return CHANNEL_KINDS.filter((kind) => names.has(kind.name) || enablingKeys.get(kind)!.some((key) => names.has(key)));
}

/** Hermes takes a channel's block from three places. The top-level one can switch it, but holds no `extra`. */
function lookupFor(name: string, { config, env }: Settings): Lookup {
  const blocks = blockParents.map((parent) => dig(config, `${parent}.${name}`)).filter(isMap);
  return (key) => {
    if (/^[A-Z]/.test(key)) return env?.[key];
    const places = key === "enabled" ? [config?.[name], ...blocks] : blocks;
    const value = places.map((block) => dig(block, key)).find((one) => one !== undefined);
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
  const holds = (key: string) => (key.endsWith("_ENABLED") ? isTrue(lookUp(key)) : isSet(lookUp(key)));
  const anyGroup = (groups: string[][] = []) => groups.some((group) => group.every(holds));
  // Only WhatsApp has a variable that turns it off.
  if (kind.name === "whatsapp" && /^(false|0|no)$/.test(textOf(lookUp("WHATSAPP_ENABLED")))) return false;
  if (anyGroup(kind.forcedBy)) return true;
  const enabled = lookUp("enabled");
  return enabled === undefined ? anyGroup(kind.enabledBy) : isTrue(enabled);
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
