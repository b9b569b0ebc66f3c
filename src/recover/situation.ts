// A host as it was last applied. The inventory says only where to connect.
import type { GatewayRole } from "../converge/declaration.js";
import { holdProbe, readHolds, type Hold } from "../converge/holds/hold.js";
import { appliedIn } from "../converge/holds/previous.js";
import type { Host } from "../converge/host.js";
import { identityProbe, requireIdentity } from "../converge/identity.js";
import type { AppliedService } from "../converge/kinds/services.js";
import { manifestProbes, readManifests, type Manifest } from "../converge/manifest.js";
import { observe, type Observed } from "../converge/observe.js";
import { keepAwakeName } from "../converge/power/awake.js";
import { FleetError } from "../errors.js";
import { defaultProfile } from "../hermes/profile-folders.js";
import { sh } from "../shell.js";

export interface Service extends AppliedService {
  name: string;
}

export interface Situation {
  manifest?: Manifest;
  /** Those of every scope, but for keep-awake: a host that fell asleep could not be started again. */
  services: Service[];
  holds: Hold[];
  changing: boolean;
  observed: Observed;
}

export async function situationOf(host: Host): Promise<Situation> {
  const { layout, machine, target } = host;
  const isChanging = sh`[ -d ${layout.transaction} ]`;
  const probes = [identityProbe, { script: isChanging }, holdProbe(layout), ...manifestProbes(layout, target.scope)];
  const observed = await observe(host, probes);
  requireIdentity(machine, observed);
  const { own, others, damaged } = readManifests(layout, target.scope, observed);
  if (damaged) {
    throw new FleetError(
      "its record of what was last applied is damaged.",
      "run hermes-fleet up, which makes a new one.",
    );
  }
  const services = [own, ...others]
    .flatMap((manifest) => Object.entries(appliedIn(manifest).services ?? {}))
    .map(([name, service]) => ({ name, ...service }))
    .filter((service) => shortName(service) !== keepAwakeName);
  const holds = readHolds(layout, observed);
  return { manifest: own, services, holds, changing: observed.succeeded(isChanging), observed };
}

const shortName = ({ name }: Service): string => name.replace(/^(hermes-fleet-|ai\.hermes\.fleet\.)|\.service$/g, "");

export const isJobRunner = (service: Service): boolean => shortName(service) === "jobs";

/** It runs Hermes itself. */
export const isAgent = (service: Service): boolean =>
  service.gateway !== undefined || isJobRunner(service) || shortName(service).startsWith("cotal-");

export const isGatewayOf = ({ gateway, profile = defaultProfile }: Service, name: string): boolean =>
  gateway !== undefined && profile === name;

/** The gateway that serves this profile beside the default one, if there is one. */
export function multiplexerOf({ services }: Situation, profile?: string): Service | undefined {
  return services.find(({ gateway }) => profile !== undefined && gateway?.profiles?.includes(profile));
}

/** All services, or those that one profile runs in. */
export function servicesOf(situation: Situation, profile?: string): Service[] {
  const { services } = situation;
  if (profile === undefined) return services;
  const multiplexer = multiplexerOf(situation, profile);
  if (multiplexer) return [multiplexer, ...services.filter(isJobRunner)];
  return services.filter((service) => isGatewayOf(service, profile));
}

/** Those that no hold keeps down. */
export function unlessStopped(services: Service[], holds: Hold[]): Service[] {
  const stops = holds.filter(({ action }) => action === "stop");
  return services.filter((service) => !stops.some(({ profile }) => !profile || isGatewayOf(service, profile)));
}

/** What a gateway must serve while some of its profiles are stopped. */
export function roleUnder(role: GatewayRole, holds: Hold[]): GatewayRole {
  const { profiles = [], channels } = role;
  const stopped = profiles.filter((name) => holds.some(({ action, profile }) => action === "stop" && profile === name));
  if (stopped.length === 0) return role;
  // Only some releases say whose a channel is, as `profile:channel`.
  const attributed = channels.some((channel) => channel.includes(":")) ? channels : [];
  return {
    ...role,
    profiles: profiles.filter((name) => !stopped.includes(name)),
    channels: attributed.filter((channel) => !stopped.some((name) => channel.startsWith(`${name}:`))),
  };
}
