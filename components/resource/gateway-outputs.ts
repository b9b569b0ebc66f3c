import type { Items } from "../../src/converge/declaration.js";
import { configKeysOf, declaredChannels, dig, type Settings } from "../../src/hermes/channels.js";

/** The name of the gateway's service. Where there are several, `home` says which. */
export function gatewayIn({ services = {} }: Items, home?: string): string | undefined {
  return Object.entries(services).find(([, { gateway }]) => gateway && gateway.home === (home ?? gateway.home))?.[0];
}

/** Undefined if the API server is off, or if its address is a secret or a variable, which only the host can read. */
export function apiUrlOf(settings: Settings, version: string): string | undefined {
  const port = declaredChannels(settings, version).find(({ name }) => name === "api_server")?.port;
  const inConfig = configKeysOf("api_server", "extra.host", version).map((key) => dig(settings.config, key));
  const bound = [settings.env?.API_SERVER_HOST, ...inConfig].find(Boolean) ?? "127.0.0.1";
  if (!port || typeof bound !== "string" || bound.includes("${")) return undefined;
  const address = { "0.0.0.0": "127.0.0.1", "::": "[::1]" }[bound] ?? (bound.includes(":") ? `[${bound}]` : bound);
  return `http://${address}:${port}/v1`;
}
