import { onMac } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { dig } from "../../src/hermes/channels.js";
import { machineOf } from "../spec/account.js";
import type { HostSpec } from "../spec/feature.js";
import { expand, isWithin } from "../spec/fields.js";
import { under, type Refuse } from "../spec/refuse.js";

/** Where the image keeps Hermes's code. */
const imageCode = "/opt/hermes";
const choosesEngine = /^DOCKER_(HOST|CONTEXT)$/;
const confinesProcesses = /^(Memory|CPU|Tasks|IO|Limit|Nice$|IPAddress)/;

/** The Hermes home must overlap no other folder in use: backups, restores and `retire --erase` act on all of it. */
export function checkHome(spec: HostSpec, refuse: Refuse): void {
  const machine = machineOf(spec);
  // A Mac's disk usually ignores case.
  const placeOf = (path: string): string => {
    const folder = expand(path, machine.home).replace(/\/?$/, "/");
    return onMac(machine) ? folder.toLowerCase() : folder;
  };
  const home = placeOf(spec.hermes.home);
  const reserved = {
    [layoutOf(machine).root]: "hermes-fleet's own files",
    "~/.ssh": "the account's SSH keys",
    "~/.local/bin": "the hermes command",
    "~/.config/systemd": "the account's services",
    "~/Library/LaunchAgents": "the account's services",
  };
  const [path, what] =
    Object.entries(reserved).find(([one]) => home.startsWith(placeOf(one)) || placeOf(one).startsWith(home)) ?? [];
  if (!path) return;
  const clash = placeOf(machine.home).startsWith(home)
    ? "holds the whole account"
    : `overlaps ${path}, which holds ${what}`;
  refuse(["hermes", "home"], `${clash}; give the agent a folder of its own, such as ~/.hermes`);
}

/** Refuses what a Hermes in a container cannot do. */
export function checkDocker(spec: HostSpec, refuseOnHost: Refuse): void {
  if (spec.hermes.method !== "docker") return;
  const { home } = machineOf(spec);
  const hermesHome = expand(spec.hermes.home, home);
  const refuse: Refuse = (path, reason) =>
    refuseOnHost(path, `cannot work with hermes.method: docker, because ${reason}`);
  if (isWithin(hermesHome, imageCode)) refuse(["hermes", "home"], `the image has its own ${imageCode}`);
  checkService(spec, refuse);
  checkAgent(spec.config, hermesHome, under(refuse, "config"));
  for (const [name, { config }] of Object.entries(spec.profiles ?? {})) {
    checkAgent(config, hermesHome, under(refuse, "profiles", name, "config"));
  }
}

function checkService({ hermes, gateway, domain, grants }: HostSpec, refuse: Refuse): void {
  const refuseKeys = (path: string[], map: object | undefined, pattern: RegExp, reason: string): void => {
    for (const name of Object.keys(map ?? {})) if (pattern.test(name)) refuse([...path, name], reason);
  };
  const oneEngine = "every command must reach the same engine; choose it with `docker context use` on the host";
  const limitsClient = "it would limit Docker's client, and not the container";
  refuseKeys(["hermes", "installEnv"], hermes.installEnv, choosesEngine, oneEngine);
  refuseKeys(["gateway", "environment"], gateway.environment, choosesEngine, oneEngine);
  refuseKeys(["gateway", "environment"], gateway.environment, /^(PATH|HOME)$/, "the container has its own");
  refuseKeys(["gateway", "systemd", "Service"], gateway.systemd?.Service, confinesProcesses, limitsClient);
  refuseKeys(["grants"], grants, /^(gateway|computerUse)$/, "privacy grants do not reach a container");
  if (domain === "system") refuse(["domain"], "a Mac's engine starts only at a login; use domain: gui");
}

function checkAgent(config: unknown, hermesHome: string, refuse: Refuse): void {
  if (dig(config, "terminal.backend") === "docker") {
    refuse(["terminal", "backend"], "the container is not given the engine's socket");
  }
  const folder = dig(config, "terminal.cwd");
  if (typeof folder === "string" && folder.startsWith("/") && !isWithin(folder, hermesHome)) {
    refuse(["terminal", "cwd"], `only ${hermesHome} is mounted in the container`);
  }
  const toolsets = dig(config, "toolsets");
  if (Array.isArray(toolsets) && toolsets.includes("computer_use")) {
    refuse(["toolsets"], "computer_use needs a desktop, and the container has none");
  }
}
