// Which of a host's services its holds leave in service.
import type { AppliedService } from "../../components/service/host/services.js";
import { defaultProfile } from "../hermes/profile-folders.js";
import type { GatewayRole } from "./declaration.js";
import type { Hold } from "./hold.js";

export interface Service extends AppliedService {
  name: string;
}

export const isGatewayOf = ({ gateway, profile = defaultProfile }: Service, name: string): boolean =>
  gateway !== undefined && profile === name;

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
