// What is dangerous in one agent's settings. `check` judges the inventory by these rules, and `drift` the host.
import { apiKeyOf, declaredChannels, dig, isTrue, type Settings } from "../../src/hermes/channels.js";
import { isSecretRef } from "../../src/secrets/reference.js";
import { leavesOf } from "../settings/schema.js";

/** The path starts with `config` or `env`. */
export type Danger = [path: string[], message: string];

/** The keys whose value passes their test. */
function matching(settings: Settings, tests: Record<string, (value: unknown) => boolean>, message: string): Danger[] {
  return Object.entries(tests).flatMap(([key, test]) => (test(dig(settings, key)) ? [[key.split("."), message]] : []));
}

const says = (pattern: RegExp, value: unknown): boolean => typeof value === "string" && pattern.test(value.trim());

function approvalsOff(settings: Settings): Danger[] {
  const tests = {
    "config.approvals.mode": (mode: unknown) => mode === false || says(/^off$/i, mode),
    "config.command_allowlist": (list: unknown) => Array.isArray(list) && list.some((one) => says(/^\*+$/, one)),
    "env.HERMES_YOLO_MODE": isTrue,
  };
  return matching(settings, tests, "lets the agent run any command without asking");
}

function unattendedApprove(settings: Settings): Danger[] {
  const approves = (mode: unknown): boolean => says(/^(approve|off|allow|yes)$/i, mode);
  const tests = {
    "config.approvals.cron_mode": approves,
    "config.approvals.single_query_mode": approves,
    "config.approvals.unattended_mode": approves,
    "config.delegation.subagent_auto_approve": isTrue,
    "config.hooks_auto_accept": isTrue,
    "env.HERMES_ACCEPT_HOOKS": isTrue,
  };
  return matching(settings, tests, "approves dangerous commands when nobody is there to see them");
}

/** Where `API_SERVER_ENABLED` alone starts nothing, it still shows that the host is expected to have a key. */
export function asksForApi(settings: Settings, version: string): boolean {
  if (isTrue(settings.env?.API_SERVER_ENABLED)) return true;
  return declaredChannels(settings, version).some(({ name }) => name === "api_server");
}

function openApiServer(settings: Settings, version: string): Danger[] {
  if (apiKeyOf(settings, version) || !asksForApi(settings, version)) return [];
  const path = settings.env?.API_SERVER_ENABLED ? ["env", "API_SERVER_ENABLED"] : ["config", "platforms", "api_server"];
  return [[path, "turns on the API server, which runs commands, with no key declared; set env.API_SERVER_KEY"]];
}

function openBot({ env, config }: Settings): Danger[] {
  const isEveryone = (value: unknown): boolean =>
    [value].flat().some((list) => typeof list === "string" && list.split(",").some((one) => one.trim() === "*"));
  const opens = (name: string, value: unknown): boolean =>
    (/allow_all_users$/i.test(name) && !isSecretRef(value) && isTrue(value)) ||
    (/(allowed_users|allow_from)$/i.test(name) && isEveryone(value)) ||
    (/dm_policy$/i.test(name) && says(/^open$/i, value));
  return leavesOf({ env, config })
    .filter(([path, value]) => opens(path.at(-1)!, value))
    .map(([path]) => [path, "lets anyone who finds the bot use the agent; list the allowed users instead"]);
}

export const dangerRules = {
  "approvals-off": approvalsOff,
  "unattended-approve": unattendedApprove,
  "open-api-server": openApiServer,
  "open-bot": openBot,
} satisfies Record<string, (settings: Settings, version: string) => Danger[]>;

export type DangerName = keyof typeof dangerRules;

export function dangersIn(
  settings: Settings,
  version: string,
): { name: DangerName; path: string[]; message: string }[] {
  return (Object.keys(dangerRules) as DangerName[]).flatMap((name) =>
    dangerRules[name](settings, version).map(([path, message]) => ({ name, path, message })),
  );
}
