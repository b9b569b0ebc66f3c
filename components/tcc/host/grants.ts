import { hostScript, layoutOf } from "../../../src/converge/index.js";
import type { Kind, Observed, Probe, StatusCheck, Target } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";
import {
  clientNames,
  clients,
  isInterpreter,
  permissions,
  type Client,
  type Grants,
  type Permission,
} from "./clients.js";

export interface Grant {
  client: Client;
  permission: Permission;
  /** `stale` shows as on in System Settings, but was given to other code. `unknown` was not seen, either way. */
  state: "granted" | "denied" | "stale" | "unknown";
  /** The app or executable, if it is installed, and its designated requirement, if it is signed. */
  path?: string;
  requirement?: string;
  /** What a person must still do at the Mac. */
  todo?: string;
}

const withGrants = (script: string): string => `(${hostScript("tcc/grants")}\n${script})`;
const databaseOpens = (): string => withGrants("query 'SELECT count(*) FROM access'");

export const canReadGrants = (observed: Observed): boolean => observed.succeeded(databaseOpens());

function describeClient(client: Client, { machine, desktop, gatewayApp }: Target): string {
  const { current, tools } = layoutOf(machine);
  const installedAs = (app: string): string[] => [`/Applications/${app}`, `${machine.home}/Applications/${app}`];
  const places = {
    app: sh`${desktop ? [desktop.path] : installedAs("Hermes.app")}`,
    gateway: sh`${gatewayApp ? [gatewayApp.path] : []}`,
    osascript: "/usr/bin/osascript",
    python: sh`"$(readlink -f ${current}/python)"`,
    computerUse: sh`${installedAs("CuaDriver.app")} ${tools}/tools/cua-driver-*/CuaDriver.app`,
  };
  return withGrants(`${sh`describe_client ${clients[client].bundleId ?? ""}`} ${places[client]}`);
}

const askedOf = (client: Client, grants: Grants): Permission[] => [
  ...new Set(grants[isInterpreter(client) ? "gateway" : client]),
];
const clientsIn = (grants: Grants): Client[] => clientNames.filter((client) => askedOf(client, grants).length > 0);

export function grantProbes(target: Target, grants = target.grants ?? {}): Probe[] {
  const scripts = clientsIn(grants).map((client) => describeClient(client, target));
  return scripts.length > 0 ? [databaseOpens(), ...scripts].map((script) => ({ script })) : [];
}

export function readGrants(target: Target, observed: Observed, grants = target.grants ?? {}): Grant[] {
  return clientsIn(grants).flatMap((client) => {
    const [path, requirement, ...rows] = observed.output(describeClient(client, target)).split("\n");
    return askedOf(client, grants).flatMap((permission): Grant[] => {
      const row = rows.find((line) => line.startsWith(`kTCCService${permissions[permission].service} `));
      const grant = { client, permission, state: stateOf(row), path: path || undefined };
      if (isInterpreter(client) && grant.state !== "granted") return [];
      const todo = todoFor(grant, target, canReadGrants(observed));
      return [{ ...grant, requirement: requirement || undefined, todo }];
    });
  });
}

/** A missing row does not mean that the grant is denied, because macOS stores MDM's grants elsewhere. */
function stateOf(row = ""): Grant["state"] {
  const [, value, fit] = row.split(" ");
  if (value === "0") return "denied";
  if (value !== "2") return "unknown";
  return fit === "fits" ? "granted" : fit === "stale" ? "stale" : "unknown";
}

function todoFor({ client, permission, state, path }: Grant, target: Target, readable: boolean): string | undefined {
  const { title, bundleId } = clients[client];
  const pane = `System Settings > Privacy & Security > ${permissions[permission].title}`;
  if (isInterpreter(client)) return `remove ${path} from ${pane}, since whoever starts that program gets the grant`;
  if (state === "granted") return undefined;
  if (client === "gateway" && !target.gatewayApp) {
    return "set signing: true and domain: gui, so that the gateway gets an app of its own to give this to";
  }
  if (!path) return `install ${title} first`;
  if (!readable) {
    return `check that ${path} is on in ${pane}. To let us see it, turn on "Allow full disk access for remote users" under Remote Login`;
  }
  if (state === "denied") return `turn on ${path} in ${pane}`;
  if (state === "unknown") return `add ${path} in ${pane}, unless MDM grants it`;
  return `run \`hermes-fleet tcc reset ${bundleId} --host ${target.name}\`, then add ${path} in ${pane}`;
}

export function grantTitle({ client, permission }: Grant): string {
  return `${permissions[permission].title} for ${clients[client].title}`;
}

const levels = { granted: "ok", denied: "warning", stale: "warning", unknown: "unknown" } as const;

export const grantsCheck: StatusCheck = {
  probes: (target) => grantProbes(target),

  findings: (target, observed) =>
    readGrants(target, observed).map((grant) => ({
      topic: "grant",
      level: isInterpreter(grant.client) ? "warning" : levels[grant.state],
      text: `${grantTitle(grant)}: ${grant.state}${grant.todo ? "; see `hermes-fleet tcc`" : ""}`,
    })),
};

declare module "../../../src/converge/declaration.js" {
  interface Items {
    grants?: Grants;
  }
}

/** An apply cannot give a privacy grant, so `status` reports a missing one and `drift` does not. */
export const grants: Kind = { section: "grants", status: [grantsCheck] };
