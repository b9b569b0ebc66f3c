import type { GatewayRole, Items, Machine } from "../src/converge/declaration.js";
import { renderSystemdUnit, type SystemdOverrides } from "./systemd-unit/render.js";

/** A supervised program, described once for every service manager. */
export interface Service {
  /** Becomes `hermes-fleet-<name>.service`. */
  name: string;
  description: string;
  /** The program, by absolute path, and its arguments. No shell reads them. */
  command: string[];
  workingDirectory: string;
  environment: Record<string, string>;
  /** Paths whose change restarts it. */
  watches?: string[];
  /** Present when the program is a Hermes gateway, which is drained, and must prove its health. */
  gateway?: GatewayRole;
  systemd?: SystemdOverrides;
}

export function renderService(service: Service, machine: Machine): Items {
  return renderSystemdUnit(service, machine);
}
