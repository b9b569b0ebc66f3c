// An agent's settings as the host has them, which may be more than the inventory declares.
import { parseShared, probesWherever, type Observed, type Probe } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { formatOf, type SharedFile } from "../../../src/formats/index.js";
import { dig } from "../../../src/hermes/channels.js";
import { modelSettingsIn, type ModelSettings } from "../../../src/hermes/model-settings.js";
import { isMap } from "../../../src/json.js";

export interface HostSettings {
  config: SharedFile;
  env: SharedFile;
  model: ModelSettings;
  /** Why a file could not be read. It then counts as empty. */
  problem?: string;
}

export const settingsProbes = (folder: string): Probe[] =>
  probesWherever(folder, (place) => [{ file: `${place}/config.yaml` }, { file: `${place}/.env` }]);

export function settingsOf(folder: string, observed: Observed): HostSettings {
  let problem: string | undefined;
  const read = (name: string): SharedFile => {
    try {
      const file = parseShared(`${folder}/${name}`, observed);
      if (file instanceof Error) throw file;
      return file;
    } catch (error) {
      if (!(error instanceof FleetError)) throw error;
      problem ??= `its ${name} cannot be read, and Hermes may be running without it: ${error.problem}`;
      return formatOf(name).parse(Buffer.alloc(0));
    }
  };
  const [config, env] = [read("config.yaml"), read(".env")];
  return { config, env, model: modelSettingsIn((key) => config.get(key)), problem };
}

/** Given only a provider, an address or a key, Hermes picks a model by itself. */
export function hasModel({ config, env, model }: HostSettings, isNameDeclared: boolean): boolean {
  const hasKey = model.hasInlineKey || model.variables.some((name) => env.get(name));
  // Upstream's installer leaves a config that names a model and OpenRouter's address, with no key behind them.
  const address = config.get("model.base_url");
  const hasAddress = model.hasOwnAddress && !(typeof address === "string" && address.includes("//openrouter.ai/"));
  return isNameDeclared || model.provider !== "auto" || hasKey || hasAddress;
}

export function enabledMcpServers({ config }: HostSettings): string[] {
  const servers = config.get("mcp_servers");
  return isMap(servers) ? Object.keys(servers).filter((name) => dig(servers[name], "enabled") !== false) : [];
}
