// Chooses how to reach a host. ssh2 is slow to load, so it is imported only when a host needs it.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Connection, Route } from "./connection.js";
import { LOCAL } from "./destination.js";
import { cannotConnect, notAllowedNow, penalised } from "./failures.js";
import { withinHandshakeLimits } from "./handshakes.js";
import { knownHost } from "./known-hosts.js";
import { connectLocal } from "./local.js";
import { ScriptConnection } from "./scripts.js";
import { expandPath, settingsOf, type Settings } from "./settings.js";
import { connectSystem } from "./system.js";
import { HandshakeDropped, type Transport } from "./transport.js";

const HANDSHAKE_RETRY_MS = [200, 400, 800, 1600, 3200];

const SYSTEM_ONLY_OPTIONS = [
  "proxyjump",
  "proxycommand",
  "certificatefile",
  "pkcs11provider",
  "knownhostscommand",
  "revokedhostkeys",
  "bindaddress",
  "bindinterface",
];

/** Logs in, after checking the host's key. The caller closes the connection. */
export async function connect(route: Route): Promise<Connection> {
  if (route.ssh === LOCAL) return new ScriptConnection(connectLocal());
  const settings = await settingsOf(route);
  for (let attempt = 0; ; attempt++) {
    try {
      return await withinHandshakeLimits(settings, async () => new ScriptConnection(await logIn(route, settings)));
    } catch (error) {
      if (!(error instanceof HandshakeDropped)) throw error;
      const pauseMs = HANDSHAKE_RETRY_MS[attempt];
      if (pauseMs === undefined && error.message === notAllowedNow) throw penalised(`"${error.message}".`);
      if (pauseMs === undefined) throw cannotConnect(route, `${attempt + 1} handshakes were dropped. ${error.message}`);
      await sleep(pauseMs * (0.5 + Math.random()));
    }
  }
}

/**
 * The account that a route leads to, found without connecting. `local` has port 0. Routes asked for in one tick are
 * resolved together, and `connect` reuses the answers.
 */
export async function endpointOf(route: Route): Promise<Pick<Settings, "hostname" | "port" | "user">> {
  if (route.ssh === LOCAL) return { hostname: "localhost", port: 0, user: userInfo().username };
  const { hostname, port, user } = await settingsOf(route);
  return { hostname, port, user };
}

async function logIn(route: Route, settings: Settings): Promise<Transport> {
  const host = route.keyLog || needsSystemSsh(settings) ? undefined : knownHost(settings, route.knownHosts);
  if (!host || host.hasAuthority) return connectSystem(route, settings);
  const { connectDirect } = await import("./direct.js");
  return (await connectDirect(route, settings, host)) ?? connectSystem(route, settings);
}

function needsSystemSsh(settings: Settings): boolean {
  const { options, identityFiles } = settings;
  return (
    SYSTEM_ONLY_OPTIONS.some((name) => options[name]) ||
    options.verifyhostkeydns === "true" ||
    options.pubkeyauthentication === "false" ||
    identityFiles.some((path) => existsSync(`${expandPath(path, settings)}-cert.pub`))
  );
}
