// What is wrong with one host's profiles, whatever the rest of the fleet holds.
import type * as z from "zod";
import { envValueProblem } from "../../src/converge/formats/env-value.js";
import { declaredChannels, dig, isTrue } from "../../src/hermes/channels.js";
import { configProblems } from "../../src/hermes/known-keys.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { multiplexes, profilesOf, profilesThatAre, seatOn, stateOf, type ProfileHost } from "./layout.js";
import type { AgentSpec, ProfileSpec } from "./schema.js";

type Refuse = (path: string[], message: string) => void;

export function checkProfiles(host: ProfileHost, context: z.RefinementCtx): void {
  const refuse: Refuse = (path, message) => context.addIssue({ code: "custom", path, message });
  checkAgent(host, refuse);
  checkLayout(host, refuse);
  for (const [name, profile] of profilesOf(host)) {
    const refuseHere: Refuse = (path, message) => refuse(["profiles", name, ...path], message);
    checkProfile(profile, refuseHere);
    checkAgainstHost(profile, host, refuseHere);
  }
}

export function checkProfile(profile: AgentSpec, refuse: Refuse): void {
  checkAgent(profile, refuse);
  for (const [name, value] of Object.entries(profile.env)) {
    const message = typeof value === "string" && !envValueProblem(name, value) && envValueProblem(name, value, true);
    if (message) refuse(["env", name], message);
  }
}

function checkAgent({ config, plugins = {} }: AgentSpec, refuse: Refuse): void {
  for (const { key, message } of configProblems(config)) refuse(["config", ...key.split(".")], message);
  for (const list of ["enabled", "disabled"]) {
    if (Object.keys(plugins).length === 0 || !dig(config, `plugins.${list}`)) continue;
    refuse(["config", "plugins", list], "cannot be owned whole while plugins are declared, which edit that list");
  }
}

function checkAgainstHost(profile: ProfileSpec, host: ProfileHost, refuse: Refuse): void {
  const { version } = host.hermes;
  for (const name of profile.inheritEnv.filter((variable) => !Object.hasOwn(host.env, variable))) {
    refuse(["inheritEnv"], `names ${name}, which is not in the host's env`);
  }
  for (const key of ["gateway.standalone", "gateway.multiplex_profiles", "multiplex_profiles"]) {
    if (dig(profile.config, key))
      refuse(["config", ...key.split(".")], "follows from the profile's standalone; remove it");
  }
  if (stateOf(profile) !== "multiplexed") return;
  for (const { name, port } of declaredChannels(profile)) {
    if (!abilitiesOf(version).defaultOnlyChannels.includes(name) || (name === "feishu" && !port)) continue;
    refuse(
      [],
      `enables ${name}, so the shared gateway of Hermes ${version} would skip this profile; ` +
        `enable ${name} on the host instead, or make the profile standalone`,
    );
  }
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
  const needed = multiplexes(host);
  if (needed === undefined) return;
  for (const key of [
    "config.gateway.multiplex_profiles",
    "config.multiplex_profiles",
    "env.GATEWAY_MULTIPLEX_PROFILES",
  ]) {
    const value = dig(host, key);
    if (value === undefined || isTrue(value) === needed) continue;
    refuse(key.split("."), "contradicts the profiles, whose standalone decides the layout; remove it");
  }
}
