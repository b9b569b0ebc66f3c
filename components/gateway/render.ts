import * as z from "zod";
import type { GatewayRole, Items } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { fingerprint } from "../../src/hash.js";
import { declaredChannels, sharedChannels, type Settings } from "../../src/hermes/channels.js";
import { defaultProfile, readAtStart, servedFolder } from "../../src/hermes/profile-folders.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { managedEnvironment, readsOf, type Reads } from "../managed-scope/render.js";
import { profilesThatAre } from "../profiles/layout.js";
import { overridesShape } from "../service/render.js";
import type { Service } from "../service/service.js";
import type { HostSpec, Place } from "../spec/feature.js";
import { duration, oneLine, seconds, variableName } from "../spec/fields.js";
import { gatewayAppOf, type GatewayAppHost } from "../tcc/gateway-app.js";
import { hungAfterSchema, renderWatched, usualHungAfter } from "../watchdog/render.js";

export const gatewaySchema = z
  .strictObject({
    healthyWithin: duration.default("2m").describe("How long a change has to become healthy before it is rolled back."),
    drainLimit: duration.default("5m").describe("How long a restart waits for work in flight. `0s` does not wait."),
    hungAfter: hungAfterSchema,
    environment: z
      .record(variableName, oneLine)
      .default({})
      .describe("Variables in the service definition, which is no place for secrets. `PATH` replaces ours."),
    ...overridesShape,
  })
  .describe("The service that runs the gateway: its time limits, variables and overrides.");

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

type GatewaySpec = z.output<typeof gatewaySchema>;

interface GatewayHost extends GatewayAppHost {
  gateway: GatewaySpec;
  hermes: { version: string };
  adopt?: boolean;
}

/** The default profile's gateway, which also serves every multiplexed profile. */
export function gateway(spec: HostSpec, place: Place): Items {
  const { version } = spec.hermes;
  const { reportsChannelsByProfile } = abilitiesOf(version);
  const others = profilesThatAre("multiplexed", spec);
  const channels = [
    ...channelsOf(spec, version),
    ...others.flatMap(([name, profile]) =>
      sharedChannels(profile, version).map((one) => (reportsChannelsByProfile ? `${name}:${one.name}` : one.name)),
    ),
  ];
  const serves = { channels: [...new Set(channels)], profiles: others.map(([name]) => name) };
  return gatewayOf(defaultProfile, { ...serves, reads: readsOf(defaultProfile, spec) }, spec, place);
}

export function channelsOf(settings: Settings, version: string): string[] {
  return declaredChannels(settings, version).map((channel) => channel.name);
}

/** The environment of every Hermes process that we supervise. */
export function environmentOf({ environment }: GatewaySpec, { machine, hermesHome }: Place): Record<string, string> {
  return {
    PATH: `${machine.home}/.local/bin:${machine.platform === "darwin-arm64" ? "/opt/homebrew/bin:" : ""}${systemPath}`,
    ...environment,
    HERMES_HOME: hermesHome,
  };
}

export function gatewayOf(
  profile: string,
  { channels, profiles = [], reads }: Pick<GatewayRole, "channels" | "profiles"> & { reads?: Reads },
  host: GatewayHost,
  place: Place,
): Items {
  const { gateway: spec, hermes, adopt } = host;
  const app = gatewayAppOf(host, place.machine);
  const { healthyWithin, drainLimit, hungAfter, environment: _, ...overrides } = spec;
  const layout = layoutOf(place.machine);
  const home = servedFolder(place.hermesHome, profile);
  // Where the drain cannot see API turns, the stop waits for them instead. The API server allows a minute at most.
  const stopWaits = !abilitiesOf(hermes.version).countsAllWork && seconds(drainLimit) > 5;
  const isDefault = profile === defaultProfile;
  const service: Service = {
    name: isDefault ? "gateway" : `gateway-${profile}`,
    description: isDefault ? "Hermes Agent gateway" : `Hermes Agent gateway for ${profile}`,
    // Without `-p default`, a restart would follow whatever `hermes profile use` last chose.
    command: [layout.hermes, "-p", profile, "gateway", "run"],
    workingDirectory: home,
    sandbox: profile,
    environment: {
      HERMES_SUPERVISED_CHILD: "1",
      HERMES_GATEWAY_EXTERNAL_SUPERVISOR: "1",
      // The service manager spaces restarts. Hermes's own back-off would delay a rollback.
      HERMES_GATEWAY_MAX_STARTS: "0",
      ...(stopWaits && { HERMES_GATEWAY_ADAPTER_DISCONNECT_TIMEOUT: `${Math.min(seconds(drainLimit), 60)}` }),
      ...managedEnvironment(profile, reads, place.machine),
      ...environmentOf(spec, place),
    },
    watches: [layout.current, ...readAtStart.map((name) => `${home}/${name}`), ...(app ? [app] : [])],
    applet: app && `${app}/Contents/MacOS/applet`,
    gateway: {
      home,
      channels,
      ...(profiles.length > 0 && { profiles }),
      ...(adopt && { adopt }),
      settings: fingerprint({
        environment: spec.environment,
        ...overrides,
        domain: place.domain,
        // Left out by default, so that a rollback record from before this key still matches.
        ...(hungAfter !== usualHungAfter && { hungAfter }),
      }),
      healthyWithinSeconds: seconds(healthyWithin),
      drainSeconds: seconds(drainLimit),
    },
    ...overrides,
  };
  return renderWatched(service, hungAfter, place);
}
