import type * as z from "zod";
import { canonical } from "../../src/hash.js";
import { dig, isTrue } from "../../src/hermes/channels.js";
import { abilitiesOf, firstWith } from "../../src/hermes/releases.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import { agentsOf } from "../profiles/layout.js";
import type { AgentSpec } from "../profiles/schema.js";
import { machineOf, type Account } from "../spec/account.js";
import { expand } from "../spec/fields.js";
import { allowlists, keyVariable, membersOf, urlVariable } from "./host/variables.js";
import type { ChorusHost } from "./render.js";
import { baseOf, chorusPlugins } from "./schema.js";

type Refuse = (path: string[], message: string) => void;

type Installed = { hermes: { method: string; home: string } };

const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export function checkChorus(host: ChorusHost & Account & Installed, context: z.RefinementCtx): void {
  const connections = new Map<string, string>();
  for (const { profile, state, settings } of agentsOf(host)) {
    const { chorus } = settings;
    if (!chorus) continue;
    const refuse: Refuse = (path, message) =>
      context.addIssue({ code: "custom", path: state === "default" ? path : ["profiles", profile, ...path], message });
    const tooOld = releaseProblem(host.hermes.version);
    if (tooOld) refuse(["chorus"], tooOld);
    checkClashes(settings, refuse);
    checkAllowlists({ ...host.gateway.environment, ...settings.env }, refuse);
    if (state === "multiplexed") {
      refuse(["chorus"], "needs a gateway of its own, because one gateway serves one repository; set standalone: true");
    }
    const [workdir, hermesHome] = [chorus.workdir, host.hermes.home].map((path) => expand(path, machineOf(host).home));
    if (host.hermes.method === "docker" && !`${workdir}/`.startsWith(`${hermesHome}/`)) {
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

export function releaseProblem(version: string): string | undefined {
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

/** Only Chorus knows the owner, so an apply checks the rest. */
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
