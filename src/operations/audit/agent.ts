// What one agent's real settings and files say about it.
import { posix } from "node:path";
import * as z from "zod";
import { dangersIn } from "../../../components/audit/dangers.js";
import { declaredSettings, sourceOf, type FoundAgent } from "../../../components/audit/host/agents.js";
import { channelsOf, nouns, undeclaredIn, unlisted, type Search } from "../../../components/audit/host/undeclared.js";
import { unreadableViolation, violationsOf, type Violation } from "../../../components/audit/host/violations.js";
import type { RuleName } from "../../../components/audit/policy.js";
import { itemKinds, type ItemKind } from "../../../components/audit/render.js";
import { managedRoot } from "../../../components/managed-scope/render.js";
import { leavesOf } from "../../../components/settings/schema.js";
import { joinKey } from "../../formats/key-path.js";
import { decidesActions, decidesSenders } from "../../hermes/access-keys.js";
import { apiKeyOf, configKeysOf, dig, type Channel } from "../../hermes/channels.js";
import { defaultProfile } from "../../hermes/profile-folders.js";
import { abilitiesOf } from "../../hermes/releases.js";
import { parseJson, type Json } from "../../json.js";
import type { Redactor } from "../../secrets/redact.js";
import type { Fact } from "./fact.js";

type Context = Search & { redactor: Redactor };

const questionOf: Partial<Record<RuleName, Fact["question"]>> = {
  "approvals-off": "unasked",
  "unattended-approve": "unasked",
  "open-api-server": "talk",
  "open-bot": "talk",
};

export function agentFacts(agent: FoundAgent, context: Context): Fact[] {
  const info = (question: Fact["question"], texts: string[]): Fact[] =>
    texts.map((text) => ({ question, level: "info", text }));
  return [
    ...info("talk", [...channels(agent, context), ...keys(decidesSenders, agent, context), ...paired(agent, context)]),
    ...info("unasked", [...usualApprovals(agent), ...keys(decidesActions, agent, context)]),
    ...dangers(agent, context),
    ...undeclared(agent, context),
  ];
}

function channels(agent: FoundAgent, context: Context): string[] {
  const { target } = context;
  const { profile, settings } = agent;
  const { version } = target.release!;
  const { sharedListenerChannels, keysApiByProfile } = abilitiesOf(version);
  const isShared = target.profiles?.states[profile] === "multiplexed" || !agent.declaredBy;
  const describe = ({ name, port }: Channel): string => {
    if (!port || (isShared && sharedListenerChannels.includes(name))) return `channel ${name}`;
    if (name !== "api_server") return `channel ${name}, which listens on port ${port}`;
    const hosts = [settings.env.API_SERVER_HOST, ...configKeysOf(name, "extra.host", version).map(inConfig)];
    const address = hosts.find((one): one is string => typeof one === "string" && one !== "") ?? "127.0.0.1";
    return `the API server, which listens on ${address}:${port}, ${apiKeyOf(settings, version) ? "with a" : "with no"} key`;
  };
  const inConfig = (key: string): unknown => dig(settings.config, key);
  const isReached = isShared && profile !== defaultProfile && (!keysApiByProfile || apiKeyOf(settings, version));
  const all = [
    ...channelsOf(agent, context).map(describe),
    ...(isReached ? [`/p/${profile}/ of the default profile's API server, if that is on and serves it`] : []),
  ];
  return all.length > 0 ? all : ["no channel is on"];
}

const isEmpty = (value: unknown): boolean => value === "" || (Array.isArray(value) && value.length === 0);

/** The settings of one sort that are set, each with its value and with what holds it in place. */
function keys(matches: (key: string) => boolean, agent: FoundAgent, { redactor, target }: Context): string[] {
  return leavesOf(agent.settings).flatMap(([path, value]) => {
    const key = joinKey(path.slice(1));
    if (!matches(key)) return [];
    const source = sourceOf(path, agent);
    if (!source.isDeclared && (isEmpty(value) || value === false)) return [];
    const isLocked = source.path.startsWith(`${managedRoot(target.machine)}/`);
    const state = isLocked ? "locked" : source.isDeclared ? "declared, not locked" : "not declared";
    return `${key} is ${JSON.stringify(redactor.value(key, value as Json)).slice(0, 300)} (${state})`;
  });
}

function usualApprovals({ settings }: FoundAgent): string[] {
  const defaults = { "approvals.mode": "smart", "approvals.cron_mode": "deny" };
  return Object.entries(defaults).flatMap(([key, value]) =>
    (dig(settings.config, key) ?? undefined) === undefined ? `${key} is "${value}" (Hermes's default)` : [],
  );
}

function paired({ place }: FoundAgent, { listing }: Context): string[] {
  const files = ["pairing", "platforms/pairing"].flatMap((folder) => listing.paths("file", `${place}/${folder}`));
  return files.flatMap((path) => {
    const users = Object.keys(parseJson(z.looseObject({}), listing.text("file", path)) ?? {});
    const more = users.length > 20 ? ` and ${users.length - 20} more` : "";
    const channel = posix.basename(path, "-approved.json");
    return users.length > 0 ? `paired on ${channel}: ${users.slice(0, 20).join(", ")}${more}` : [];
  });
}

function dangers(agent: FoundAgent, { target, listing }: Context): Fact[] {
  const { version } = target.release!;
  const accepted = dangersIn(declaredSettings(agent.folder, target), version).map(({ path }) => joinKey(path));
  const declared = dangersIn(agent.settings, version).flatMap(({ name, path, message }): Fact[] => {
    const { key, isDeclared } = sourceOf(path, agent);
    if (!isDeclared) return [];
    const isAccepted = accepted.includes(joinKey(path)) || agent.declaredBy === "other";
    const text = `${key} ${message.split(";")[0]}, ${isAccepted ? "as declared" : "and is not as declared"}`;
    return [{ question: questionOf[name]!, level: isAccepted ? "notice" : "finding", text, rule: name }];
  });
  const unreadable = [
    ...(agent.declaredBy === "us" ? agent.unreadable : []).map(([path, reason]) => unreadableViolation(path, reason)),
    ...unlisted(agent, listing).map((path) => unreadableViolation(path)),
  ];
  return [...declared, ...[...violationsOf(agent, target), ...unreadable].map(factOf)];
}

export function factOf({ rule, key, path, problem, next }: Violation): Fact {
  const text = `${key ? `${key} in ` : ""}${path} ${problem}: ${next}`;
  return { question: questionOf[rule] ?? "undeclared", level: "finding", text, rule };
}

/** Agents are meant to learn skills and to schedule jobs. */
const ordinary: ItemKind[] = ["skills", "jobs"];

function undeclared(agent: FoundAgent, context: Context): Fact[] {
  return undeclaredIn(agent, itemKinds, context).map(({ kind, name }): Fact => {
    const text = `${nouns[kind]} ${name}`;
    if (context.target.exclusive?.[kind]) return { question: "undeclared", level: "finding", text };
    if (ordinary.includes(kind)) return { question: "undeclared", level: "info", text };
    return { question: "undeclared", level: "finding", text, rule: "undeclared-item" };
  });
}
