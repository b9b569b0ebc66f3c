// The services that manifests record, and which of them may run while the host has holds.
import { defaultProfile, readAtStart } from "../hermes/profile-folders.js";
import type { AppliedService, GatewayRole } from "./declaration.js";
import { healthProbes } from "./gateway/health.js";
import type { Hold } from "./hold.js";
import type { Subject } from "./interrupt.js";
import type { Planning } from "./kind.js";
import { managerOf } from "./managers/index.js";
import type { Manifest } from "./manifest.js";
import type { Supervised } from "./transitions.js";

export interface Service extends AppliedService {
  name: string;
}

export function servicesIn(manifests: (Manifest | undefined)[]): Service[] {
  const recorded = manifests.flatMap((manifest) => Object.entries(manifest?.applied.services ?? {}));
  return recorded.map(([name, service]) => ({ name, ...service }));
}

/** Prepares services for `transitionsOf`. No manifest records watched paths, so a gateway's come from its home. */
export function supervised(services: Service[], alsoWatches: string[] = []): Record<string, Supervised> {
  const entries = services.map((service) => {
    const { name, state = "running", gateway } = service;
    const own = gateway ? readAtStart.map((file) => `${gateway.home}/${file}`) : [];
    return [name, { ...service, state, watches: own.concat(alsoWatches) }] as const;
  });
  return Object.fromEntries(entries);
}

/** Reads these services' status for `interrupt`, and works out what each gateway must serve under the holds. */
export async function observeServices(
  services: Service[],
  holds: Hold[],
  { machine, lookFurther }: Pick<Planning, "machine" | "lookFurther">,
): Promise<Subject[]> {
  if (services.length === 0) return [];
  const manager = managerOf(machine);
  const homes = services.flatMap(({ gateway }) => gateway?.home ?? []);
  const observed = await lookFurther([...manager.probes(services, machine), ...homes.flatMap(healthProbes)]);
  const statuses = manager.read(services, observed, machine);
  return services.map((one) => ({
    ...one,
    gateway: one.gateway && roleUnder(one.gateway, holds),
    was: statuses.get(one.name)!,
  }));
}

export const isGatewayOf = ({ gateway, profile = defaultProfile }: Service, name: string): boolean =>
  gateway !== undefined && profile === name;

/** The services that no `stop` hold applies to. */
export function unlessStopped(services: Service[], holds: Hold[]): Service[] {
  const stops = holds.filter(({ action }) => action === "stop");
  return services.filter((service) => !stops.some(({ profile }) => !profile || isGatewayOf(service, profile)));
}

/** What a gateway must serve while some of its profiles are stopped. */
function roleUnder(role: GatewayRole, holds: Hold[]): GatewayRole {
  const { profiles = [], channels } = role;
  const stopped = profiles.filter((name) => holds.some(({ action, profile }) => action === "stop" && profile === name));
  if (stopped.length === 0) return role;
  // Only some releases name a channel as `profile:channel`. With the others, no channel can be required.
  const attributed = channels.some((channel) => channel.includes(":")) ? channels : [];
  return {
    ...role,
    profiles: profiles.filter((name) => !stopped.includes(name)),
    channels: attributed.filter((channel) => !stopped.some((name) => channel.startsWith(`${name}:`))),
  };
}
