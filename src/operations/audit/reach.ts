// What an agent can touch: its sandbox, the account's privileges, and the ways round the sandbox.
import {
  confinementOfAgents,
  confinementProbes,
  type AgentConfinement,
} from "../../../components/sandbox/host/state.js";
import { sandboxNameOf } from "../../../components/sandbox/confinement.js";
import { clientNames, permissionNames, type Grants } from "../../../components/tcc/host/clients.js";
import { canReadGrants, grantProbes, grantTitle, readGrants } from "../../../components/tcc/host/grants.js";
import { onMac, type Target } from "../../converge/declaration.js";
import type { Observed, Probe } from "../../converge/observe.js";
import { hostScript } from "../../converge/scripts.js";
import { plural } from "../../text.js";
import type { Fact } from "./fact.js";

const everyGrant: Grants = Object.fromEntries(clientNames.map((client) => [client, permissionNames]));

const readAccount = (): string => hostScript("audit/account");

export function reachProbes(target: Target): Probe[] {
  const grants = onMac(target.machine) ? grantProbes(target, everyGrant) : [];
  return [{ script: readAccount() }, ...confinementProbes(target), ...grants];
}

const touch = (level: Fact["level"], text: string, rule?: Fact["rule"]): Fact => ({
  question: "touch",
  level,
  text,
  rule,
});

export function sandboxFacts(
  { profile, level, state, reason, caveats }: AgentConfinement,
  { sandboxes }: Target,
): Fact[] {
  if (level === "off")
    return [touch("notice", "the sandbox is off, so it can do all that the account can", "not-confined")];
  const verdicts: Record<typeof state, Fact> = {
    confined: touch("info", `sandbox ${level}, in force`),
    container: touch("info", "it runs in a container, which shows it only its home"),
    unknown: touch("notice", `sandbox ${level}, not seen in force: ${reason}`),
    lapsed: touch("finding", `sandbox ${level}, but it is not wholly confined: ${reason}`, "not-confined"),
    unconfined: touch("finding", `sandbox ${level}, but it is not confined: ${reason}`, "not-confined"),
  };
  const { write = [], read = [], network } = sandboxes?.[sandboxNameOf(sandboxes, profile) ?? ""] ?? {};
  const lists = { write, read, reach: network?.hosts ?? [] };
  return [
    verdicts[state],
    ...Object.entries(lists).flatMap(([verb, list]) =>
      list.length > 0 ? touch("info", `may ${verb} ${list.join(", ")}`) : [],
    ),
    ...caveats.map((caveat) => touch("notice", caveat, "sandbox-bypass")),
  ];
}

/** `root` is the project's folder on the controller. */
export function accountFacts(target: Target, observed: Observed, root: string): Fact[] {
  const agents = confinementOfAgents(target, observed);
  return [
    ...judgeAccount(observed.output(readAccount()), agents, target.login.ssh === "local" ? root : undefined),
    ...(onMac(target.machine) ? grants(target, observed) : []),
  ];
}

/** Takes what `templates/audit/account.sh` printed, and the fleet's repository if that is on the host. */
export function judgeAccount(said: string, agents: AgentConfinement[], repository?: string): Fact[] {
  const lines = said.split("\n");
  const all = (type: string): string[] =>
    lines.flatMap((line) => (line.startsWith(`${type} `) ? line.slice(type.length + 1) : []));
  const isFree = agents.some(({ level, state }) => level === "off" || state === "unconfined");
  const isGuarded = agents.some(({ level, state }) => level === "guarded" && state !== "container");
  return [...privileges(all, isFree), ...(isGuarded ? waysRound(all, repository) : [])];
}

type Said = (type: string) => string[];

function privileges(all: Said, isFree: boolean): Fact[] {
  const groups = all("groups").flatMap((line) => line.split(" "));
  const memberOf = (...names: string[]): string[] =>
    names.flatMap((name) => (groups.includes(name) ? `it is in the group ${name}` : []));
  const signs = {
    "may use sudo": [...memberOf("sudo", "wheel", "admin"), ...all("sudoers").map((path) => `see ${path}`)],
    "can start containers, which can reach the whole machine": [
      ...memberOf("docker", "lxd"),
      ...all("docker").map((path) => `it can write ${path}`),
    ],
  };
  const found = Object.entries(signs).flatMap(([power, evidence]) => {
    const text = `the account ${power}: ${evidence.join("; ")}${isFree ? "" : ". Only the sandbox keeps an agent from that"}`;
    return evidence.length > 0 ? touch(isFree ? "finding" : "notice", text, "privileged-account") : [];
  });
  if (all("uid").includes("0")) found.unshift(touch("finding", "the account is root", "privileged-account"));
  return found.length > 0 ? found : [touch("info", "the account shows no sign of sudo, and has no access to Docker")];
}

function waysRound(all: Said, repository?: string): Fact[] {
  const bypass = (level: Fact["level"], text: string): Fact => touch(level, text, "sandbox-bypass");
  const authorized = new Set(all("authorized"));
  const keys = all("key").flatMap((line) => {
    const [, publicKey = "", path] = /^(\S+) (.*)/.exec(line) ?? [];
    const text = `${path} has no passphrase and is in authorized_keys, so an agent can log in here outside its sandbox`;
    return authorized.has(publicKey) ? bypass("finding", text) : [];
  });
  const fromHome = all("cron").filter((place) => place === "home").length;
  const others = all("cron").length - fromHome;
  const cron = (count: number, what: string): string =>
    `cron runs ${plural(count, "command")} outside the sandbox, ${what}`;
  const programs = all("programs").join(", ");
  return [
    ...keys,
    ...all("unchecked").map((folder) => bypass("finding", `${folder} has too many files to check each for a key`)),
    ...(fromHome > 0
      ? [bypass("finding", cron(fromHome, "with files in the home folder, which an agent can write"))]
      : []),
    ...(others > 0 ? [bypass("notice", cron(others, "which may read what an agent writes"))] : []),
    ...(repository
      ? [bypass("finding", `an agent can edit the fleet's repository, ${repository}, which the next apply runs`)]
      : []),
    ...(programs ? [bypass("notice", `an agent can put a program in ${programs}, which a person may later run`)] : []),
  ];
}

function grants(target: Target, observed: Observed): Fact[] {
  if (!canReadGrants(observed)) {
    return [touch("notice", "the privacy grants cannot be read, unless Remote Login is given full disk access")];
  }
  const granted = readGrants(target, observed, everyGrant).filter(({ state }) => state === "granted");
  const facts = granted.map((grant) => {
    const isDeclared = target.grants?.[grant.client]?.includes(grant.permission);
    return touch(
      isDeclared ? "info" : "notice",
      `${grantTitle(grant)} is granted${isDeclared ? "" : ", and not declared"}`,
    );
  });
  return facts.length > 0
    ? facts
    : [touch("info", "no privacy grant was seen, though any that MDM gives would not be")];
}
