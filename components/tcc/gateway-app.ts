// macOS gives a launchd job's privacy grants to its first program, so a gateway that needs any gets an app of its own.
import type { Items, Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { quote } from "../../src/shell.js";
import { scriptToRun } from "../launch-agent/render.js";

export interface GatewayAppHost {
  signing?: unknown;
  grants?: { gateway?: readonly string[] };
  domain?: string;
}

/** Where the app is, if the host has one. Without a certificate its identity would not last, and it needs a desktop. */
export function gatewayAppOf({ signing, grants, domain }: GatewayAppHost, machine: Machine): string | undefined {
  const isWanted = signing && grants?.gateway?.length && domain !== "system";
  return isWanted ? `${layoutOf(machine).root}/apps/Hermes Gateway.app` : undefined;
}

export function renderGatewayApp(host: GatewayAppHost, machine: Machine): Items {
  const path = gatewayAppOf(host, machine);
  // It can start only this account's launchers, so that it lends its grants to no other program.
  const command = `exec ${quote(`${layoutOf(machine).root}/jobs/`)}"\${HERMES_FLEET_LAUNCHER##*/}"`;
  return path ? { gatewayApp: { path, script: scriptToRun(JSON.stringify(command)) } } : {};
}
