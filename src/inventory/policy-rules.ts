// What is valid, but dangerous or ineffective on a host that nobody watches. The names are stable: fleets refer to them.
import { asksForApi, dangerRules, type DangerName } from "../../components/audit/dangers.js";
import type { CotalSpec } from "../../components/cotal/schema.js";
import { ownConfig, profileSettings } from "../../components/profiles/inherit.js";
import { agentsOf, profilesThatAre, type Agent, type ProfileHost } from "../../components/profiles/layout.js";
import { usesLocalModel } from "../../components/local-model/schema.js";
import type { ProfileSpec } from "../../components/profiles/schema.js";
import { leavesOf } from "../../components/settings/schema.js";
import type { HostSpec } from "../../components/spec/feature.js";
import { declaredChannels, dig, sharedChannels } from "../hermes/channels.js";
import { modelSettingsIn, needsKey, type ModelSettings } from "../hermes/model-settings.js";
import { overridesIn } from "../hermes/overrides.js";
import { abilitiesOf, firstWith } from "../hermes/releases.js";
import { isMap } from "../json.js";
import { findCredentials, isHarmless, looksSecret } from "../secrets/credentials.js";
import { isSecretRef } from "../secrets/reference.js";
import { missingChannel, missingSkill, nearMiss } from "./typo-rules.js";

type Found = [key: string | string[], message: string];
type Rule = (agent: Agent, version: string, host: ProfileHost, root?: string) => Found[];

const rules = {
  "approvals-off": approvalsOff,
  "unattended-approve": shared("unattended-approve"),
  "open-api-server": shared("open-api-server"),
  "keyless-profile": keylessProfile,
  "no-credential": noCredential,
  "open-bot": shared("open-bot"),
  "overridden-key": overriddenKey,
  "literal-secret": literalSecret,
  "ignored-key": ignoredKey,
  "near-miss": nearMiss,
  "missing-skill": missingSkill,
  "missing-channel": missingChannel,
  "tools-not-loaded": toolsNotLoaded,
  "hidden-channel": hiddenChannel,
} satisfies Record<string, Rule>;

export type WarningName = keyof typeof rules;
export const warningNames = Object.keys(rules) as WarningName[];

export interface HostWarning {
  name: WarningName;
  /** Within the host's keys. */
  path: string[];
  message: string;
}

/** A value that profiles inherit is reported once, where it is declared. */
export function warningsFor(host: ProfileHost, names: readonly WarningName[], root?: string): HostWarning[] {
  return agentsOf(host).flatMap((agent) =>
    names.flatMap((name) =>
      rules[name](agent, host.hermes.version, host, root).map(([key, message]) => {
        const path = typeof key === "string" ? key.split(".") : key;
        return { name, path: [...agent.prefix.split(".").slice(0, -1), ...path], message };
      }),
    ),
  );
}

/** The host's keys, which describe the default profile, also include its Cotal seats. */
function seatsOf({ state, settings }: Agent): CotalSpec["seats"] {
  return (state === "default" && (settings as ProfileHost).cotal?.seats) || {};
}

/** A rule that `drift` also applies to a host's real settings. */
function shared(name: DangerName): Rule {
  return ({ settings: { config, env } }, version) => dangerRules[name]({ config, env }, version);
}

function approvalsOff(agent: Agent, version: string, host: ProfileHost): Found[] {
  const seats = Object.entries(seatsOf(agent)).filter(([, { profile }]) => !profile);
  return [
    ...shared("approvals-off")(agent, version, host),
    ...seats.map(([name]): Found => [`cotal.seats.${name}`, "lets the agent run any command without asking"]),
  ];
}

function overriddenKey({ settings }: Agent, version: string): Found[] {
  const { config, env, gateway } = settings as Agent["settings"] & { gateway?: { environment: object } };
  return overridesIn({ config, env: { ...gateway?.environment, ...env } }, version).map(([key, variable]) => [
    `config.${key}`,
    `has no effect, because the variable ${variable} wins over it; remove one of them`,
  ]);
}

/** A shared profile is given its host's API key, but only one that the inventory has. */
function keylessProfile({ state, settings }: Agent, version: string): Found[] {
  if (state !== "default" || !abilitiesOf(version).keysApiByProfile || !asksForApi(settings, version)) return [];
  const host = settings as ProfileHost;
  return profilesThatAre("multiplexed", host)
    .filter(([, profile]) => profileSettings(host, profile).env.API_SERVER_KEY === undefined)
    .map(([name]) => [
      ["profiles", name],
      `has no key for /p/${name}/v1, which Hermes ${version} then refuses; set env.API_SERVER_KEY on the host`,
    ]);
}

/** A key that was written on the host by hand, or a login, cannot be seen from here. The proof at apply decides. */
function noCredential({ profile, state, settings }: Agent, _version: string, host: ProfileHost): Found[] {
  const { parked, localModel, gateway } = host as HostSpec;
  const own = state === "default" ? host : profileSettings(host, settings as ProfileSpec);
  const isLocal = localModel && (state === "default" || usesLocalModel(host as HostSpec, settings));
  // `secrets` has Hermes fetch its variables from a vault.
  if (parked || state === "parked" || isLocal || dig(settings, "preloop.model") || own.config.secrets) return [];
  const modelOf = ({ config }: typeof own): ModelSettings => modelSettingsIn((key) => dig(config, key));
  const keyIn = (env: Record<string, unknown>, { keyVariables }: ModelSettings): string | undefined =>
    keyVariables.find((name) => env[name]);
  const [model, hosts] = [modelOf(own), modelOf(host)];
  const environment = state === "multiplexed" ? {} : gateway.environment;
  if (!model.name || model.hasInlineKey || keyIn({ ...environment, ...own.env }, model)) return [];

  const sharesAddress = ["provider", "base_url"].every(
    (key) => dig(own.config, `model.${key}`) === dig(host.config, `model.${key}`),
  );
  const variable = sharesAddress ? keyIn(host.env, hosts) : undefined;
  const lostKey = state !== "default" && sharesAddress && (variable !== undefined || hosts.hasInlineKey);
  if (!lostKey && !needsKey(model)) return [];
  const remedy = !lostKey
    ? `set env.${model.keyVariables[0]}`
    : `it inherits none, so ${variable ? `add ${variable} to its inheritEnv` : "set its config.model.api_key"}`;
  const message = `gives profile ${profile} the model ${model.name} and no credential; ${remedy}`;
  return [[state === "default" ? "config.model" : [], message]];
}

function literalSecret(agent: Agent): Found[] {
  const { settings } = agent;
  const seats = Object.fromEntries(Object.entries(seatsOf(agent)).map(([name, seat]) => [name, { env: seat.env }]));
  const { env, config, mcpServers, gateway } = settings as Agent["settings"] & { gateway?: { environment: object } };
  const reveals = (name: string, value: unknown): boolean => {
    if (isSecretRef(value)) return false;
    if (Array.isArray(value)) return value.some((member) => reveals(name, member));
    if (isMap(value)) return Object.entries(value).some(([key, member]) => reveals(key, member));
    if (typeof value !== "string") return false;
    return (looksSecret(name) && !isHarmless(value)) || findCredentials(value).length > 0;
  };
  return leavesOf({ env, config, mcpServers, gateway: { environment: gateway?.environment }, cotal: { seats } })
    .filter(([path, value]) => reveals(path.join("."), value))
    .map(([path]) => [path, "looks like a credential, which anyone with the repository can read; use { secret: ... }"]);
}

function ignoredKey({ settings }: Agent, version: string): Found[] {
  return abilitiesOf(version)
    .unknownKeys.filter((key) => (dig(settings.config, key) ?? undefined) !== undefined)
    .map((key) => [`config.${key}`, `has no effect, because Hermes ${version} does not read it`]);
}

function toolsNotLoaded({ state, settings }: Agent, version: string): Found[] {
  if (state !== "multiplexed" || abilitiesOf(version).loadsToolsByProfile) return [];
  const declared = { plugins: settings.plugins, mcpServers: ownConfig(settings).mcp_servers };
  const message = `reach only this profile's jobs and command line: the shared gateway of Hermes ${version} loads the default profile's. For its chats to have them, set standalone: true, declare them on the host, or update to Hermes ${firstWith("loadsToolsByProfile")}`;
  return Object.entries(declared).flatMap(([key, named]): Found[] =>
    isMap(named) && Object.keys(named).length > 0 ? [[key, message]] : [],
  );
}

function hiddenChannel({ state, settings }: Agent, version: string): Found[] {
  if (state !== "default" || abilitiesOf(version).reportsChannelsByProfile) return [];
  const seen = new Set(declaredChannels(settings, version).map(({ name }) => name));
  return profilesThatAre("multiplexed", settings as ProfileHost).flatMap(([profile, one]) =>
    sharedChannels(one, version).flatMap(({ name }): Found[] => {
      if (seen.size < seen.add(name).size) return [];
      const message = `has a second ${name} on the shared gateway, where Hermes ${version} reports one state for both, so a broken one would pass for serving. Set standalone: true, or update to Hermes ${firstWith("reportsChannelsByProfile")}`;
      return [[["profiles", profile], message]];
    }),
  );
}
