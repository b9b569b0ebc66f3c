// The variables that win over a key of config.yaml. The tables come from each release's source.
import { channelKindsOf } from "./channel-table.js";
import { configKeysOf, dig, isTrue, type Settings } from "./channels.js";
import { abilitiesOf } from "./releases.js";

/** By channel: the keys that lose to the variable `CHANNEL_KEY`. 0.19 reads most others from the config first. */
const channelKeys019: Record<string, string[]> = {
  api_server: ["host", "key", "model_name"],
  discord: [
    ...["allow_bots", "allowed_channels", "auto_thread", "ignored_channels", "no_thread_channels"],
    ...["reactions", "reply_to_mode"],
  ],
  slack: ["reactions"],
  telegram: ["reactions", "reply_to_mode"],
};

const channelKeys022: typeof channelKeys019 = {
  api_server: channelKeys019.api_server!,
  bluebubbles: ["server_url", "webhook_host", "webhook_path"],
  dingtalk: ["require_mention"],
  discord: [
    ...channelKeys019.discord!,
    ...["allow_all_users", "allowed_roles", "approval_mentions", "history_backfill"],
    ...["require_mention", "thread_require_mention"],
  ],
  feishu: [
    ...["allow_bots", "app_id", "app_secret", "connection_mode", "domain", "encrypt_key", "verification_token"],
    ...["webhook_host", "webhook_path"],
  ],
  matrix: [
    ...["ignore_user_patterns", "max_message_length", "reactions", "require_mention", "session_scope"],
    "thread_require_mention",
  ],
  mattermost: ["allowed_channels", "free_response_channels", "require_mention"],
  ntfy: ["publish_topic", "token", "topic"],
  slack: ["allow_bots", "disable_dms", "reactions", "strict_mention"],
  teams: ["require_mention"],
  telegram: [
    ...channelKeys019.telegram!,
    ...["allowed_chats", "allowed_topics", "exclusive_bot_mentions", "free_response_chats", "free_response_topics"],
    ...["group_allowed_chats", "guest_mode", "ignored_threads", "require_mention"],
  ],
  whatsapp: ["dm_policy", "group_policy"],
};

/** As channel, key and variable, where the variable's name does not follow from the key's. */
const renamed = [
  ["discord", "allow_from", "DISCORD_ALLOWED_USERS"],
  ["discord", "token", "DISCORD_BOT_TOKEN"],
  ["slack", "token", "SLACK_BOT_TOKEN"],
  ["telegram", "allow_from", "TELEGRAM_ALLOWED_USERS"],
  ["telegram", "group_allow_from", "TELEGRAM_GROUP_ALLOWED_USERS"],
  ["telegram", "proxy_url", "TELEGRAM_PROXY"],
  ["telegram", "token", "TELEGRAM_BOT_TOKEN"],
] as const;

type Pair = readonly [key: string, variable: string];

const tables = new Map<string, Pair[]>();

function pairsOf(version: string): Pair[] {
  const known = tables.get(version);
  if (known) return known;
  const byChannel = { "0.19": channelKeys019, "0.22": channelKeys022 }[abilitiesOf(version).channelTable];
  const regular = Object.entries(byChannel).flatMap(([channel, keys]) =>
    keys.map((key) => [channel, key, `${channel}_${key}`.toUpperCase()] as const),
  );
  const ports = channelKindsOf(version).flatMap(({ name, listens }) => {
    const [variable = "", key] = listens?.keys ?? [];
    return key?.startsWith("extra.") ? [[name, key.slice("extra.".length), variable] as const] : [];
  });
  const ofChannels = [...regular, ...renamed, ...ports].flatMap(([channel, key, variable]) => {
    const places = [key, `extra.${key}`].flatMap((one) => [
      `${channel}.${one}`,
      ...configKeysOf(channel, one, version),
    ]);
    return [...new Set(places)].map((place): Pair => [place, variable]);
  });
  const pairs: Pair[] = [...ofChannels, ["gateway.multiplex_profiles", "GATEWAY_MULTIPLEX_PROFILES"]];
  tables.set(version, pairs);
  return pairs;
}

/** What a value means whether it is written in YAML or as a variable: a list is its members, and `on` is `true`. */
function meaningOf(value: unknown): string {
  const members = [value].flat().flatMap((member) => String(member).toLowerCase().split(","));
  const text = members.map((member) => member.trim()).sort();
  return text
    .join()
    .replace(/^(1|yes|on)$/, "true")
    .replace(/^(0|no|off)$/, "false");
}

/** A reference to a secret, or a `${NAME}`, may stand for the very same value. */
const isKnown = (value: unknown): boolean =>
  [value].flat().every((one) => typeof one !== "object" && one !== undefined && !`${one as string}`.includes("${"));

/** Each key of `config` that a variable in `env` keeps from taking effect. */
export function overridesIn({ config = {}, env = {} }: Settings, version: string): Pair[] {
  const isSet = (variable: string): boolean => isKnown(env[variable]) && meaningOf(env[variable]) !== "";
  const replaced = pairsOf(version).filter(([key, variable]) => {
    const value = variable in env ? dig(config, key) : undefined;
    return isKnown(value) && isSet(variable) && meaningOf(value) !== meaningOf(env[variable]);
  });
  const forcedOn = channelKindsOf(version).flatMap(({ name, forcedBy = [] }) => {
    const turnsOn = (variable: string): boolean =>
      variable.endsWith("_ENABLED") ? isTrue(env[variable]) : Boolean(env[variable]);
    const [variable] = forcedBy.find((group) => group.every(turnsOn)) ?? [];
    const keys = variable ? configKeysOf(name, "enabled", version) : [];
    return keys.filter((key) => dig(config, key) === false).map((key): Pair => [key, variable!]);
  });
  return [...replaced, ...forcedOn];
}
