import { canonical } from "../../src/hash.js";
import { dig, isTrue } from "../../src/hermes/channels.js";
import { abilitiesOf, firstWith } from "../../src/hermes/releases.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import { agentsOf } from "../profiles/layout.js";
import type { AgentSpec } from "../profiles/schema.js";
import { machineOf } from "../spec/account.js";
import type { HostSpec } from "../spec/feature.js";
import { expand, isWithin } from "../spec/fields.js";
import { under, type Refuse } from "../spec/refuse.js";
import { allowlists, keyVariable, membersOf, urlVariable } from "./host/variables.js";
import { baseOf, chorusPlugins } from "./schema.js";

const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function checkChorus(host: HostSpec, refuseOnHost: Refuse): void {
  const connections = new Map<string, string>();
  for (const { profile, state, settings } of agentsOf(host)) {
    const { chorus } = settings;
    if (!chorus) continue;
    const refuse = state === "default" ? refuseOnHost : under(refuseOnHost, "profiles", profile);
    const tooOld = releaseProblem(host.hermes.version);
    if (tooOld) refuse(["chorus"], tooOld);
    checkClashes(settings, refuse);
    checkAllowlists({ ...host.gateway.environment, ...settings.env }, refuse);
    if (state === "multiplexed") {
      refuse(["chorus"], "needs a gateway of its own, because one gateway serves one repository; set standalone: true");
    }
    const { home } = machineOf(host);
    const [workdir, hermesHome] = [expand(chorus.workdir, home), expand(host.hermes.home, home)];
    if (host.hermes.method === "docker" && !isWithin(workdir, hermesHome)) {
      refuse(["chorus", "workdir"], `must be inside ${hermesHome}, which is all that Hermes sees from its container`);
    }
    if (state === "parked") continue;
    const connection = canonical([baseOf(chorus), chorus.key, workdir]);
    const first = connections.get(connection);
    if (first === undefined) connections.set(connection, profile);
    else {
      refuse(
        ["chorus", "key"],
        `is used by profile ${first} in the same workdir, and Chorus lets an agent connect once from each folder of ` +
          "a machine; give one another key or workdir",
      );
    }
  }
}

export function checkRelease({ hermes }: { hermes: { version: string } }, refuse: Refuse): void {
  const tooOld = releaseProblem(hermes.version);
  if (tooOld) refuse(["hermes", "version"], `Chorus ${tooOld}`);
}

function releaseProblem(version: string): string | undefined {
  if (abilitiesOf(version).runsChorus) return undefined;
  return `needs Hermes ${firstWith("runsChorus")} or later, and this is ${version}; update Hermes first`;
}

function checkClashes(agent: AgentSpec, refuse: Refuse): void {
  const isSet = (key: string): boolean => (dig(agent, key) ?? undefined) !== undefined;
  const ours = [
    ...[urlVariable, keyVariable].map((name) => `env.${name}`),
    ...chorusPlugins.map((name) => `plugins.${name}`),
    "mcpServers.chorus",
    ...["url", "command", "headers.Authorization"].map((key) => `config.mcp_servers.chorus.${key}`),
  ];
  for (const key of ours.filter(isSet)) refuse(key.split("."), "follows from chorus; remove it");
  const clashes = {
    "config.terminal.cwd": "follows from chorus.workdir; remove it, or set it to null",
    "config.plugins.enabled": "cannot be owned whole beside chorus, which edits that list",
    "config.plugins.disabled": "cannot be owned whole beside chorus, which edits that list",
    ...(agent.chorus?.approvals && {
      "config.security.approval.transport": "is taken by chorus; remove it, or set chorus.approvals to false",
    }),
  };
  for (const [key, message] of Object.entries(clashes)) if (isSet(key)) refuse(key.split("."), message);
  for (const key of ["config.platforms.chorus.enabled", "config.gateway.platforms.chorus.enabled"]) {
    if (isSet(key) && !isTrue(dig(agent, key))) refuse(key.split("."), "would keep Chorus from connecting; remove it");
  }
}

/** Refuses an allowlist with no UUID at all. Only Chorus knows the owner's UUID, so an apply checks that later. */
function checkAllowlists(env: AgentSpec["env"], refuse: Refuse): void {
  const lists = allowlists.map((name) => env[name]);
  const members = membersOf(lists);
  if (lists.some(isSecretRef) || members.length === 0 || members.some((one) => one === "*" || uuid.test(one))) return;
  const name = allowlists.find((one) => env[one])!;
  refuse(
    ["chorus"],
    `would get no work, because ${name} leaves out the agent's owner; put the owner's UUID in env.${allowlists[0]}`,
  );
}
