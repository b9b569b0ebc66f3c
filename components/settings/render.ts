import type { Items, OwnedKeys } from "../../src/converge/declaration.js";
import { joinKey } from "../../src/formats/key-path.js";
import { dig, isTrue } from "../../src/hermes/channels.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { defaultSettings } from "../profiles/inherit.js";
import { agentsOf, multiplexes, type ProfileHost } from "../profiles/layout.js";
import type { HostSpec, Place } from "../spec/feature.js";
import type { Refuse } from "../spec/refuse.js";
import { leavesOf, type Config, type Env } from "./schema.js";

/** Refuses settings that this release would rewrite at start, or ignore. */
export function checkSettings(host: ProfileHost & Pick<HostSpec, "gateway">, refuse: Refuse): void {
  const { version } = host.hermes;
  const { mixesLayouts, runsSecondaryJobs } = abilitiesOf(version);
  const shares = multiplexes(host);
  for (const key of ["config.gateway.multiplex_profiles", "config.multiplex_profiles"]) {
    const value = dig(host, key) ?? true;
    if (!mixesLayouts || shares !== undefined || isTrue(value)) continue;
    refuse(key.split("."), `is rewritten to true by Hermes ${version} once the host has a second profile; remove it`);
  }

  // A gateway that runs several profiles' jobs reads each profile's zone from its config alone.
  if (!runsSecondaryJobs || !shares) return;
  for (const { prefix, state, settings } of agentsOf(host)) {
    if (state === "standalone" || state === "parked" || (settings.config.timezone ?? host.config.timezone)) continue;
    const message = `is ignored by the shared gateway of Hermes ${version}; set config.timezone instead`;
    if (settings.env.HERMES_TIMEZONE) refuse(`${prefix}env.HERMES_TIMEZONE`.split("."), message);
    if (!prefix && host.gateway.environment.HERMES_TIMEZONE)
      refuse(["gateway", "environment", "HERMES_TIMEZONE"], message);
  }
}

/** The default profile's keys in `config.yaml` and `.env`. */
export function settings(spec: HostSpec, { hermesHome }: Place): Items {
  return settingsIn(hermesHome, defaultSettings(spec));
}

/** The owned keys of the two files that Hermes reads from a home or a profile's folder. */
export function settingsIn(folder: string, { config, env }: { config: Config; env: Env }): Items {
  const owned = Object.fromEntries(leavesOf(config).map(([path, value]) => [joinKey(path), value])) as OwnedKeys;
  return { keys: { [`${folder}/config.yaml`]: owned, [`${folder}/.env`]: env } };
}
