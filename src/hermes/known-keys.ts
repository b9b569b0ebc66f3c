// Validates the keys of config.yaml for which Hermes silently accepts a wrong value, and often misreads it.
import * as z from "zod";
import { isMap } from "../json.js";
import { isSecretRef } from "../secrets/reference.js";
import { didYouMean, listed, nearest } from "../wording.js";
import { dig } from "./channels.js";
import { abilitiesOf } from "./releases.js";

type Rule = [accepts: z.ZodType, expected: string, choices?: string[]];

const oneOf = (...choices: string[]): Rule => [z.enum(choices), listed(choices, "or"), choices];
const orSwitch = ([accepts, ...rest]: Rule, switches: z.ZodType): Rule => [accepts.or(switches), ...rest];
const seconds: Rule = [z.number().min(0), "a number of seconds"];
const count: Rule = [z.int().min(0), "a whole number"];
const flag: Rule = [z.boolean(), "true or false"];
const text: Rule = [z.string(), "text"];
const words: Rule = [z.array(z.string()), "a list of text, in [brackets]"];
const unattended: Rule = [z.enum(["deny", "approve"]), 'deny or approve (Hermes can take "off" for approve)'];

const backends = ["local", "docker", "ssh", "modal", "daytona", "singularity", "vercel_sandbox"];

const rules: Record<string, Rule> = {
  "agent.cron_drain_timeout": seconds,
  "agent.gateway_timeout": seconds,
  "agent.max_turns": count,
  "agent.restart_after_turn_timeout": seconds,
  "agent.restart_drain_timeout": seconds,
  approvals: [z.looseObject({}), "a map, such as { mode: smart }"],
  "approvals.cron_mode": unattended,
  "approvals.deny": words,
  "approvals.mode": orSwitch(oneOf("manual", "smart", "off"), z.literal(false)),
  "approvals.single_query_mode": unattended,
  "approvals.timeout": seconds,
  "approvals.unattended_mode": unattended,
  command_allowlist: words,
  fallback_providers: [z.array(z.unknown()), "a list, in [brackets]"],
  "gateway.multiplex_profiles": flag,
  "model.base_url": text,
  "model.context_length": count,
  "model.default": text,
  "model.max_tokens": count,
  "model.provider": text,
  "plugins.disabled": words,
  "plugins.enabled": words,
  "terminal.auto_source_bashrc": flag,
  "terminal.backend": oneOf(...backends),
  "terminal.cwd": text,
  "terminal.env_passthrough": words,
  "terminal.home_mode": oneOf("auto", "real", "profile"),
  "terminal.persistent_shell": flag,
  "terminal.shell_init_files": words,
  "terminal.timeout": seconds,
  timezone: [z.string().refine(isTimeZone), "the name of a time zone, such as Europe/Paris"],
  "updates.backup_keep": count,
  "updates.check": flag,
  "updates.non_interactive_local_changes": oneOf("stash", "discard"),
  "updates.pre_update_backup": orSwitch(oneOf("quick", "full", "off"), z.boolean()),
};

const turnsOrUnlimited: Rule = [
  z.int().or(z.enum(["unlimited", "none", "inf", "infinite", "infinity"])),
  "a whole number, or unlimited",
];
/** Any other name may be a plugin's, so only a near miss is refused. */
const anyBackend: Rule = [
  z.string().refine((name) => backends.includes(name) || !nearest(name, backends)),
  `${backends.join(", ")} or a plugin's backend`,
  backends,
];

function rulesOf(version: string): Record<string, Rule> {
  const { takesUnlimitedTurns, takesTerminalPlugins } = abilitiesOf(version);
  return {
    ...rules,
    ...(takesUnlimitedTurns && { "agent.max_turns": turnsOrUnlimited }),
    ...(takesTerminalPlugins && { "terminal.backend": anyBackend }),
  };
}

const approvalKeys = Object.keys(rules).flatMap((key) => /^approvals\.(.*)/.exec(key)?.[1] ?? []);

export function configProblems(config: Record<string, unknown>, version: string): { key: string; message: string }[] {
  const wrong = Object.entries(rulesOf(version)).flatMap(([key, [accepts, expected, choices = []]]) => {
    const value = dig(config, key);
    const isFilledInLater = isSecretRef(value) || (typeof value === "string" && value.includes("${"));
    if (value === undefined || value === null || isFilledInLater || accepts.safeParse(value).success) return [];
    return [{ key, message: `must be ${expected}${typeof value === "string" ? didYouMean(value, choices) : ""}` }];
  });
  // Each release adds keys, so only a near miss counts as a typo, and only in `approvals`, where one is dangerous.
  const typos = [...typosIn(config, ["approvals"], ""), ...typosIn(config.approvals, approvalKeys, "approvals.")];
  return [...wrong, ...typos];
}

function typosIn(section: unknown, known: string[], prefix: string): { key: string; message: string }[] {
  return Object.keys(isMap(section) ? section : {})
    .filter((key) => !known.includes(key) && nearest(key, known))
    .map((key) => ({ key: prefix + key, message: `is not a key that Hermes reads${didYouMean(key, known)}` }));
}

const timeZones = new Set([""]);

function isTimeZone(timeZone: string): boolean {
  try {
    if (!timeZones.has(timeZone)) new Intl.DateTimeFormat("en", { timeZone });
    timeZones.add(timeZone);
    return true;
  } catch {
    return false;
  }
}
