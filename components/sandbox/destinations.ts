// The hosts that an agent must reach, as far as they follow from its declaration.
import { configKeysOf, declaredChannels, dig, type Settings } from "../../src/hermes/channels.js";
import { channelHosts, providerHosts } from "../../src/hermes/hosts.js";
import { routesOf } from "../../src/hermes/model-sdks.js";
import { isMap } from "../../src/json.js";
import type { Network } from "./confinement.js";

/** One agent, with the config that it inherits. */
export interface Reacher extends Settings {
  jobs?: Record<string, object>;
  mcpServers?: Record<string, object>;
  preloop?: { url: string };
  chorus?: { url: string };
}

const usualPorts: Record<string, number> = { "http:": 80, "ws:": 80, "https:": 443, "wss:": 443 };
const ownMachine = /^(localhost|0\.0\.0\.0)(?=:)/;

/** Each of these is HOST:PORT, or else says in words what has no known address. */
type Found = { host: string } | { unknown: string };

function atUrl(url: unknown, what: string): Found {
  if (typeof url !== "string" || url.includes("${") || !URL.canParse(url)) return { unknown: what };
  const { hostname, port, protocol } = new URL(url);
  const number = port || usualPorts[protocol];
  return /^[\w.-]+$/.test(hostname) && number ? { host: `${hostname}:${number}` } : { unknown: what };
}

const named = (hosts: string[]): Found[] => hosts.map((host) => ({ host: `${host}:443` }));

function modelsOf(agent: Reacher): Found[] {
  const routes = routesOf(agent);
  const env = agent.env ?? {};
  const chosen = routes.flatMap(({ provider, base_url, api, url }): Found[] => {
    const address = base_url ?? api ?? url;
    const known = providerHosts.find(({ names }) => names.includes(String(provider).toLowerCase()));
    return [...(address ? [atUrl(address, "a model")] : []), ...named(known?.hosts ?? [])];
  });
  const byKey = providerHosts.filter(({ keys }) => keys.some((key) => env[key])).flatMap(({ hosts }) => named(hosts));
  const byVariable = Object.keys(env).flatMap((name) => (name.endsWith("_BASE_URL") ? atUrl(env[name], name) : []));
  const all = [...chosen, ...byKey, ...byVariable];
  return all.length > 0 || agent.preloop ? all : [{ unknown: "the model" }];
}

function channelsOf(agent: Reacher, version: string): Found[] {
  return declaredChannels(agent, version).flatMap(({ name }): Found[] => {
    const { hosts = [], urls = [], servers = [] } = channelHosts[name] ?? {};
    const setting = (key: string): unknown => settingOf(agent, name, key, version);
    const atServer = ([hostKey, portKey, usual]: [string, string, number]): Found => {
      const [host, port] = [setting(hostKey), Number(setting(portKey) ?? usual)];
      return atUrl(typeof host === "string" && `tcp://${host}:${port}`, hostKey);
    };
    const own = [...urls.flatMap((key) => (setting(key) ? atUrl(setting(key), key) : [])), ...servers.map(atServer)];
    return channelHosts[name] ? [...own, ...named(hosts)] : [{ unknown: `the channel ${name}` }];
  });
}

function settingOf({ config, env }: Reacher, channel: string, key: string, version: string): unknown {
  if (/^[A-Z]/.test(key)) return env?.[key];
  return configKeysOf(channel, key, version)
    .map((one) => dig(config, one))
    .find(Boolean);
}

function serversOf({ config, mcpServers, preloop, chorus }: Reacher): Found[] {
  const servers = { ...(isMap(config?.mcp_servers) && config.mcp_servers), ...mcpServers, preloop, chorus };
  return Object.entries(servers).flatMap(([name, one]) =>
    isMap(one) && one.url ? atUrl(one.url, `the server ${name}`) : [],
  );
}

/** Where the agent's channels listen, each as ADDRESS:PORT. */
function listenersOf(agent: Reacher, version: string): string[] {
  return declaredChannels(agent, version).flatMap(({ name, port, listens }) => {
    const keys = (listens?.keys ?? []).map((key) => key.replace(/PORT$/, "HOST").replace(/port$/, "host"));
    const address = keys.map((key) => settingOf(agent, name, key, version)).find((one) => typeof one === "string");
    const usual = channelHosts[name]?.listensOnLoopback ? "127.0.0.1" : "0.0.0.0";
    return port ? `${address ?? usual}:${port}` : [];
  });
}

/** `agents` has the gateway's own profile first. */
export function networkOf(listed: string[], agents: Reacher[], version: string): Network {
  const found = agents.flatMap((agent) => [...modelsOf(agent), ...channelsOf(agent, version), ...serversOf(agent)]);
  const hosts = [
    ...listed.flatMap((host) => (host.includes(":") ? host : [`${host}:443`, `${host}:80`])),
    ...found.flatMap((one) => ("host" in one ? one.host : [])),
  ].map((host) => host.toLowerCase().replace(ownMachine, "127.0.0.1"));
  const unknown = [...new Set(found.flatMap((one) => ("unknown" in one ? one.unknown : [])))];
  const listens = agents[0] ? listenersOf(agents[0], version) : [];
  // What the gateway itself listens on is inside the sandbox already.
  const isOwn = (host: string): boolean => listens.some((one) => one.replace(ownMachine, "127.0.0.1") === host);
  return {
    hosts: [...new Set(hosts)].filter((host) => !isOwn(host)).sort(),
    listens,
    ...(unknown.length > 0 && { unknown }),
  };
}
