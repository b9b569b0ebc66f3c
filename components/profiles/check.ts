// Validates one host's profiles. These checks need no other host.
import { envValueProblem } from "../../src/formats/env-value.js";
import {
  apiKeyOf,
  configKeysOf,
  declaredChannels,
  dig,
  isShortApiKey,
  isTrue,
  shortestApiKey,
  type Channel,
} from "../../src/hermes/channels.js";
import { configProblems } from "../../src/hermes/known-keys.js";
import { packagesPlugin } from "../../src/hermes/packages.js";
import { abilitiesOf, firstWith } from "../../src/hermes/releases.js";
import { under, type Refuse } from "../spec/refuse.js";
import { multiplexes, profilesOf, profilesThatAre, seatOn, stateOf, type ProfileHost } from "./layout.js";
import type { AgentSpec, ProfileSpec } from "./schema.js";

type AgentOnRelease = AgentSpec & Pick<ProfileHost, "hermes">;

export function checkProfiles(host: ProfileHost, refuse: Refuse): void {
  checkAgent(host, refuse);
  const { version } = host.hermes;
  if (abilitiesOf(version).needsUsableApiKey && isShortApiKey(host.env.API_SERVER_KEY)) {
    refuse(["env", "API_SERVER_KEY"], `must be ${shortestApiKey} characters or more, or Hermes ${version} ignores it`);
  }
  checkLayout(host, refuse);
  const { packages = [] } = host.hermes;
  for (const list of packages.length > 0 && abilitiesOf(version).hasPackageManager ? ["enabled", "disabled"] : []) {
    if (!dig(host.config, `plugins.${list}`)) continue;
    refuse(["config", "plugins", list], "cannot be owned whole beside hermes.packages, which edits that list");
  }
  for (const [name, profile] of profilesOf(host)) {
    const refuseHere = under(refuse, "profiles", name);
    checkProfile({ ...profile, hermes: host.hermes }, refuseHere);
    checkAgainstHost(profile, host, refuseHere);
  }
}

export function checkProfile(profile: AgentOnRelease, refuse: Refuse): void {
  checkAgent(profile, refuse);
  for (const [name, value] of Object.entries(profile.env)) {
    const message = typeof value === "string" && !envValueProblem(name, value) && envValueProblem(name, value, true);
    if (message) refuse(["env", name], message);
  }
}

function checkAgent(agent: AgentOnRelease, refuse: Refuse): void {
  const { version } = agent.hermes;
  const { config, plugins = {} } = agent;
  for (const { key, message } of configProblems(config, version)) refuse(["config", ...key.split(".")], message);
  for (const channel of declaredChannels(agent, version)) {
    if (!channel.plugin || Object.hasOwn(plugins, channel.plugin)) continue;
    refuse(
      switchOf(channel, agent),
      `enables ${channel.name}, which Hermes ${version} has only as a plugin from its catalog; ` +
        `declare plugins.${channel.plugin} beside it`,
    );
  }
  if (abilitiesOf(version).needsUsableApiKey) checkApiServerStarts(agent, refuse);
  const { hasPackageManager } = abilitiesOf(version);
  for (const [name, plugin] of Object.entries(plugins)) {
    if (name === packagesPlugin) refuse(["plugins", name], "is the name under which hermes.packages is kept");
    if (!("catalog" in plugin) || (hasPackageManager && agent.hermes.method !== "docker")) continue;
    const needs = `Hermes ${firstWith("hasPackageManager")} or later, from upstream's installer`;
    refuse(["plugins", name, "catalog"], `needs ${needs}; give the plugin's git address in its place`);
  }
  for (const list of ["enabled", "disabled"]) {
    if (Object.keys(plugins).length === 0 || !dig(config, `plugins.${list}`)) continue;
    refuse(["config", "plugins", list], "cannot be owned whole while plugins are declared, which edit that list");
  }
}

/** Settings with which earlier releases ran the API server, and this one leaves it off with no error. */
function checkApiServerStarts(agent: AgentOnRelease, refuse: Refuse): void {
  const { version } = agent.hermes;
  if (!isTrue(agent.env.API_SERVER_ENABLED) || runs(agent, "api_server")) return;
  const isSwitchedOff = configKeysOf("api_server", "enabled", version).some(
    (one) => dig(agent.config, one) !== undefined,
  );
  if (!isSwitchedOff && !apiKeyOf(agent, version)) return;
  refuse(
    ["env", "API_SERVER_ENABLED"],
    `does not start the API server of Hermes ${version}; set config.platforms.api_server.enabled to true, or remove this key`,
  );
}

function checkAgainstHost(profile: ProfileSpec, host: ProfileHost, refuse: Refuse): void {
  for (const name of profile.inheritEnv.filter((variable) => !Object.hasOwn(host.env, variable))) {
    refuse(["inheritEnv"], `names ${name}, which is not in the host's env`);
  }
  for (const key of ["gateway.standalone", "gateway.multiplex_profiles", "multiplex_profiles"]) {
    if (dig(profile.config, key))
      refuse(["config", ...key.split(".")], "follows from the profile's standalone; remove it");
  }
  if (stateOf(profile) === "multiplexed") checkSharedChannels(profile, host, refuse);
}

function checkSharedChannels(profile: ProfileSpec, host: ProfileHost, refuse: Refuse): void {
  const { version } = host.hermes;
  const { defaultOnlyChannels, mirroredChannels, sharedListenerChannels } = abilitiesOf(version);
  const standalone = "or make the profile standalone";
  for (const { name, port } of declaredChannels(profile, version)) {
    if (name === "feishu" && !port) continue;
    if (defaultOnlyChannels.includes(name)) {
      const ownKey = name === "api_server" ? ` (a key of its own needs Hermes ${firstWith("keysApiByProfile")})` : "";
      refuse(
        [],
        `enables ${name}, so the shared gateway of Hermes ${version} would skip this profile; ` +
          `enable ${name} on the host instead${ownKey}, ${standalone}`,
      );
    } else if (mirroredChannels.includes(name)) {
      if (runs(host, name)) continue;
      refuse(
        [],
        `enables ${name}, which a shared profile has only through its host's; enable ${name} on the host too, ${standalone}`,
      );
    } else if (sharedListenerChannels.includes(name) && !runs(host, "api_server") && !runs(host, "webhook")) {
      refuse(
        [],
        `enables ${name}, which a shared profile receives on a port of its host's; enable api_server or webhook on the host, ${standalone}`,
      );
    }
  }
}

function runs(agent: AgentOnRelease, channel: string): boolean {
  return declaredChannels(agent, agent.hermes.version).some(({ name }) => name === channel);
}

/** The key that enables a channel, where an error about the channel is reported. */
function switchOf({ name, enabledBy = [] }: Channel, { env }: AgentSpec): string[] {
  const variable = enabledBy.flat().find((key) => key in env);
  return variable ? ["env", variable] : ["config", "platforms", name];
}

function checkLayout(host: ProfileHost, refuse: Refuse): void {
  const { version } = host.hermes;
  const [multiplexed] = profilesThatAre("multiplexed", host)[0] ?? [];
  if (multiplexed && !abilitiesOf(version).mixesLayouts) {
    for (const [name] of profilesThatAre("standalone", host)) {
      const seat = seatOn(name, host);
      refuse(
        seat ? ["cotal", "seats", seat, "profile"] : ["profiles", name, "standalone"],
        `Hermes ${version} cannot give this profile its own gateway while ${multiplexed} shares one, which would ` +
          `serve it twice; make every profile standalone${seat ? "" : ", or none"}`,
      );
    }
  }
  if (multiplexed && !abilitiesOf(version).sharesApiServer && runs(host, "api_server")) {
    refuse(
      ["profiles", multiplexed],
      `shares the host's gateway, where the API server of Hermes ${version} cannot reach it and can fail for the ` +
        `default profile too; update to Hermes ${firstWith("sharesApiServer")} or later, or make every profile standalone`,
    );
  }
  const needed = multiplexes(host);
  if (needed === undefined) return;
  const keys = ["config.gateway.multiplex_profiles", "config.multiplex_profiles", "env.GATEWAY_MULTIPLEX_PROFILES"];
  for (const key of keys) {
    const value = dig(host, key);
    if (value === undefined || isTrue(value) === needed) continue;
    refuse(key.split("."), "contradicts the profiles, whose standalone decides the layout; remove it");
  }
}
