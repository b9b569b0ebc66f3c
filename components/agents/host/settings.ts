// An agent's settings as the host has them, which may be more than the inventory declares.
import { parseShared, probesWherever, type Observed, type Probe } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { configKeysOf, dig } from "../../../src/hermes/channels.js";
import { isMap, type JsonMap } from "../../../src/json.js";

export interface HostSettings {
  config: JsonMap;
  env: JsonMap;
  /** Why a file could not be read. It then counts as empty. */
  problem?: string;
}

const names = ["config.yaml", ".env"];

export const settingsProbes = (folder: string): Probe[] =>
  probesWherever(folder, (place) => names.map((name) => ({ file: `${place}/${name}` })));

export function settingsOf(folder: string, observed: Observed): HostSettings {
  let problem: string | undefined;
  const [config = {}, env = {}] = names.map((name): JsonMap => {
    try {
      const file = parseShared(`${folder}/${name}`, observed);
      if (file instanceof Error) throw file;
      return file.values();
    } catch (error) {
      if (!(error instanceof FleetError)) throw error;
      problem ??= `its ${name} cannot be read, and Hermes may be running without it: ${error.problem}`;
      return {};
    }
  });
  return { config, env, problem };
}

export function modelOf({ config }: HostSettings): string | undefined {
  const names = [config.model, dig(config, "model.default"), dig(config, "model.model")];
  return names.find((name): name is string => typeof name === "string" && name !== "");
}

/** Given a provider, an address or only a key, Hermes picks a model by itself. */
export function hasModel(settings: HostSettings): boolean {
  const { config, env } = settings;
  const hasProvider = (dig(config, "model.provider") || "auto") !== "auto";
  const hasKey = Object.keys(env).some((name) => name.endsWith("_API_KEY") && env[name]);
  return Boolean(modelOf(settings) ?? dig(config, "model.base_url")) || hasProvider || hasKey;
}

export function enabledMcpServers({ config: { mcp_servers: servers } }: HostSettings): string[] {
  if (!isMap(servers)) return [];
  return Object.keys(servers).filter((name) => dig(servers[name], "enabled") !== false);
}

/** Where the API server of the gateway with these settings listens, such as `http://127.0.0.1:8642`. */
export function apiOrigin({ config, env }: HostSettings, version: string): string {
  const setting = (name: string): string | undefined => {
    const inConfig = configKeysOf("api_server", `extra.${name}`, version).map((key) => dig(config, key));
    const value = [env[`API_SERVER_${name.toUpperCase()}`], ...inConfig].find(Boolean);
    return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
  };
  const bound = setting("host") ?? "127.0.0.1";
  return `http://${bound.includes(":") ? `[${bound}]` : bound}:${setting("port") ?? 8642}`;
}
