import type { Items, Machine } from "../../src/converge/declaration.js";
import { dig } from "../../src/hermes/channels.js";
import { servedFolder } from "../../src/hermes/profile-folders.js";
import { defaultSettings, profileSettings } from "../profiles/inherit.js";
import { agentsOf } from "../profiles/layout.js";
import { pluginItems } from "../profiles/plugin-schema.js";
import type { ProfileSpec } from "../profiles/schema.js";
import { combine } from "../spec/combine.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { expand } from "../spec/fields.js";
import { allowlists, keyVariable, urlVariable } from "./host/variables.js";
import { baseOf, chorusPlugins, type ChorusSpec } from "./schema.js";

const upstream = "https://github.com/Chorus-AIDLC/Chorus.git";

/** In `smart` mode a model approves in the owner's place. With no fallback, a turn from elsewhere is always denied. */
const unlessDeclared = { "approvals.mode": "manual", "security.approval.transport_fallback": "builtin" };

const concernsChorus = (name: string): boolean =>
  allowlists.includes(name) || /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR))$/i.test(name);

interface ChorusContext {
  /** Whether something else declares this key of `config.yaml`. */
  isDeclared: (key: string) => boolean;
  /** The gateway's environment variables. */
  environment?: Record<string, string>;
  parked?: boolean;
}

export function chorus(host: HostSpec, place: Place): Items {
  return combine(
    agentsOf(host).map(({ profile, state, settings }) => {
      if (!settings.chorus) return {};
      const { config } = state === "default" ? defaultSettings(host) : profileSettings(host, settings as ProfileSpec);
      return chorusItems(servedFolder(place.hermesHome, profile), settings.chorus, place.machine, {
        isDeclared: (key) => (dig(config, key) ?? undefined) !== undefined,
        environment: host.gateway.environment,
        parked: host.parked || state === "parked",
      });
    }),
  );
}

/** The plugins and settings that connect the agent in a folder to Chorus. */
export function chorusItems(folder: string, spec: ChorusSpec, { home }: Machine, context: ChorusContext): Items {
  const { key, version, commit, git = upstream, approvals } = spec;
  const [url, workdir] = [baseOf(spec), expand(spec.workdir, home)];
  const source = { git, tag: `v${version}`, ...(commit && { commit }) };
  const plugins = chorusPlugins.map((name) => [name, { ...source, folder: `packages/chorus-hermes/${name}` }] as const);
  const defaults = Object.entries(unlessDeclared).filter(([name]) => !context.isDeclared(name));
  const config = {
    "terminal.cwd": workdir,
    "mcp_servers.chorus.url": `${url}/api/mcp`,
    "mcp_servers.chorus.headers.Authorization": `Bearer \${${keyVariable}}`,
    ...(approvals && { "security.approval.transport": "chorus", ...Object.fromEntries(defaults) }),
  };
  const variables = Object.entries(context.environment ?? {}).filter(([name]) => concernsChorus(name));
  return combine([
    pluginItems(folder, Object.fromEntries(plugins)),
    { keys: { [`${folder}/.env`]: { [urlVariable]: url, [keyVariable]: key }, [`${folder}/config.yaml`]: config } },
    context.parked ? {} : { chorus: { [folder]: { url, key, workdir, environment: Object.fromEntries(variables) } } },
  ]);
}
