// What a change does to an agent's ability to answer. Nothing here touches a host.
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import { parseShared, placeOf, type Planning } from "../../../src/converge/index.js";
import { BrokenFileError } from "../../../src/formats/index.js";
import { joinKey, splitKey } from "../../../src/formats/key-path.js";
import { dig } from "../../../src/hermes/channels.js";
import { modelSettingsIn, variablesIn, type ConfigLookup } from "../../../src/hermes/model-settings.js";
import type { DeclaredAgent } from "../../agents/declared.js";

export interface Effect {
  /** Why it must answer a turn. Empty if it need not. */
  causes: ("first apply" | "release" | "layout" | "model")[];
  /** The change sets its model, provider, address or key. */
  changesModel: boolean;
  /** The change takes it from the model that it had to none, or to another provider. */
  leavesProvider: boolean;
  /** The declared MCP servers that must start, and whether the change sets each. */
  servers: { name: string; isChanged: boolean }[];
}

/** Their own features prove that these servers answer. */
const provedElsewhere = ["chorus", "preloop"] as const;

const isWithin = (key: string, section: string): boolean => key === section || key.startsWith(`${section}.`);

/** Undefined unless its gateway starts. Any change that it would notice restarts that. */
export function effectOn(agent: DeclaredAgent, planning: Planning): Effect | undefined {
  const { earlier, observed, manifests, target } = planning;
  if (!earlier.transitions.some(({ name }) => name === agent.gateway?.ref.name)) return undefined;
  const [configPath, envPath] = [`${agent.folder}/config.yaml`, `${agent.folder}/.env`];
  const changedIn = (path: string): string[] =>
    earlier.changes.flatMap(
      ({ kind, item, key }) => (kind === "keys" && item === placeOf(path, observed) && key) || [],
    );
  const [changedKeys, changedVariables] = [changedIn(configPath), changedIn(envPath)];
  const touches = (sections: string[], variables: string[]): boolean =>
    changedKeys.some((key) => sections.some((section) => isWithin(key, section))) ||
    changedVariables.some((name) => variables.includes(name));

  const file = parseShared(configPath, observed);
  const before: ConfigLookup = (key) => (file instanceof BrokenFileError ? undefined : file.get(key));
  const after: ConfigLookup = (key) => agent.config[key] ?? (changedKeys.includes(key) ? undefined : before(key));
  const [was, is] = [modelSettingsIn(before), modelSettingsIn(after)];
  const changesModel = touches(is.sections, is.variables);

  // Without a manifest, a host whose service is already as declared has only lost its records.
  const isNewService = earlier.changes.some(({ item, key }) => item === agent.gateway!.ref.name && !key);
  const isFirst = manifests.own ? !manifests.own.applied.keys?.[configPath] : isNewService;
  const causes: Effect["causes"] = isFirst ? ["first apply"] : [];
  if (!isFirst && earlier.changes.some(({ kind }) => kind === "release")) causes.push("release");
  if (!isFirst && changesLayout(agent, planning)) causes.push("layout");
  const startsAnew = causes.length > 0;
  if (!isFirst && changesModel) causes.push("model");

  const servers = serversOf(agent)
    .filter((name) => !provedElsewhere.some((feature) => feature === name && dig(target, feature)))
    .map((name) => {
      const section = joinKey(["mcp_servers", name]);
      const values = Object.entries(agent.config).filter(([key]) => isWithin(key, section));
      return { name, isChanged: touches([section], variablesIn(values)) };
    })
    .filter(({ isChanged }) => isChanged || startsAnew);
  const leavesProvider = !isFirst && Boolean(was.name) && (!is.name || was.provider !== is.provider);
  return { causes, changesModel, leavesProvider, servers };
}

/** A gateway that serves several profiles reads each one's keys in another way than a gateway that serves one. */
function changesLayout({ profile, folder, gateway }: DeclaredAgent, { manifests }: Planning): boolean {
  if (!manifests.own) return false;
  const last = gatewaysOf(manifests.own.applied).find(
    ({ role }) => role.home === folder || role.profiles?.includes(profile),
  );
  return last?.ref.name !== gateway!.ref.name || !last.role.profiles?.length !== !gateway!.role.profiles?.length;
}

function serversOf({ config }: DeclaredAgent): string[] {
  const names = Object.keys(config).flatMap((key) => {
    const [, name, field] = key.startsWith("mcp_servers.") ? splitKey(key) : [];
    return field === "command" || field === "url" ? name! : [];
  });
  return [...new Set(names)].filter((name) => config[joinKey(["mcp_servers", name, "enabled"])] !== false);
}
