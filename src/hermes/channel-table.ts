import { abilitiesOf } from "./releases.js";

/** A key in capitals is a variable in .env. Any other is a dotted key below `platforms.<name>` in config.yaml. */
type Key = string;

export interface ChannelKind {
  /** As under `platforms` in config.yaml and gateway_state.json. */
  name: string;
  /** Any one of these groups enables the channel once all its keys are set, unless config says `enabled: false`. */
  enabledBy?: Key[][];
  /** Like `enabledBy`, but overrides `enabled: false`. In both, a key that ends in "enabled" has to be true. */
  forcedBy?: Key[][];
  /** The extras of the hermes-agent package that the channel needs. */
  extras?: string[];
  /** Python modules that show that its packages are there. */
  modules?: string[];
  /** The keys that identify the bot. Hermes lets only one gateway on a host use it, but cannot check other hosts. */
  lockedBy?: Key[];
  /** The port that it listens on. The first key that is set overrides the default. */
  listens?: { default: number; keys: Key[]; onlyWith?: { keys: Key[]; value?: string } };
  /** The plugin in Hermes's catalog that provides the channel, if the release does not bundle it. */
  plugin?: string;
}

const AIOHTTP = { extras: ["messaging"], modules: ["aiohttp"] };

/** Every channel of Hermes 0.19.0, bundled plugins included. */
const kinds019: readonly ChannelKind[] = [
  {
    name: "api_server",
    forcedBy: [["API_SERVER_KEY"], ["API_SERVER_ENABLED"]],
    ...AIOHTTP,
    listens: { default: 8642, keys: ["API_SERVER_PORT", "extra.port"] },
  },
  {
    name: "bluebubbles",
    forcedBy: [["BLUEBUBBLES_SERVER_URL", "BLUEBUBBLES_PASSWORD"]],
    ...AIOHTTP,
    listens: { default: 8645, keys: ["BLUEBUBBLES_WEBHOOK_PORT", "extra.webhook_port"] },
  },
  {
    name: "dingtalk",
    forcedBy: [["DINGTALK_CLIENT_ID", "DINGTALK_CLIENT_SECRET"]],
    enabledBy: [
      ["extra.client_id", "DINGTALK_CLIENT_SECRET"],
      ["extra.client_id", "extra.client_secret"],
    ],
    extras: ["dingtalk"],
    modules: ["dingtalk_stream"],
  },
  {
    name: "discord",
    enabledBy: [["DISCORD_BOT_TOKEN"]],
    extras: ["messaging"],
    modules: ["discord"],
    lockedBy: ["DISCORD_BOT_TOKEN"],
  },
  { name: "email", forcedBy: [["EMAIL_ADDRESS", "EMAIL_PASSWORD", "EMAIL_IMAP_HOST", "EMAIL_SMTP_HOST"]] },
  {
    name: "feishu",
    forcedBy: [["FEISHU_APP_ID", "FEISHU_APP_SECRET"]],
    enabledBy: [["extra.app_id"]],
    extras: ["feishu", "messaging"],
    modules: ["lark_oapi", "aiohttp"],
    lockedBy: ["FEISHU_APP_ID"],
    listens: {
      default: 8765,
      keys: ["extra.webhook_port", "FEISHU_WEBHOOK_PORT"],
      onlyWith: { keys: ["FEISHU_CONNECTION_MODE", "extra.connection_mode"], value: "webhook" },
    },
  },
  // It also needs google-cloud-pubsub, which is in no extra.
  {
    name: "google_chat",
    enabledBy: [
      ["GOOGLE_CHAT_HTTP_EVENTS_URL"],
      ...["GOOGLE_CHAT_PROJECT_ID", "GOOGLE_CLOUD_PROJECT"].flatMap((project) => [
        [project, "GOOGLE_CHAT_SUBSCRIPTION_NAME"],
        [project, "GOOGLE_CHAT_SUBSCRIPTION"],
      ]),
    ],
    extras: ["google"],
    modules: ["googleapiclient"],
  },
  { name: "homeassistant", forcedBy: [["HASS_TOKEN"]], extras: ["homeassistant"], modules: ["aiohttp"] },
  { name: "irc", enabledBy: [["IRC_SERVER", "IRC_CHANNEL"]], lockedBy: ["IRC_SERVER", "IRC_NICKNAME"] },
  {
    name: "line",
    enabledBy: [["LINE_CHANNEL_ACCESS_TOKEN", "LINE_CHANNEL_SECRET"]],
    ...AIOHTTP,
    lockedBy: ["LINE_CHANNEL_ACCESS_TOKEN"],
    listens: { default: 8646, keys: ["LINE_PORT", "extra.port"] },
  },
  {
    name: "matrix",
    enabledBy: [["MATRIX_ACCESS_TOKEN"], ["MATRIX_PASSWORD"]],
    extras: ["matrix"],
    modules: ["mautrix"],
  },
  { name: "mattermost", enabledBy: [["MATTERMOST_TOKEN"]], ...AIOHTTP },
  {
    name: "msgraph_webhook",
    forcedBy: [["MSGRAPH_WEBHOOK_ENABLED"]],
    ...AIOHTTP,
    listens: { default: 8646, keys: ["MSGRAPH_WEBHOOK_PORT", "extra.port"] },
  },
  { name: "ntfy", enabledBy: [["NTFY_TOPIC"]] },
  // It also needs Node and its sidecar's packages.
  {
    name: "photon",
    enabledBy: [
      ["PHOTON_PROJECT_ID", "PHOTON_PROJECT_SECRET"],
      ["extra.project_id", "PHOTON_PROJECT_SECRET"],
      ["extra.project_id", "extra.project_secret"],
    ],
    listens: { default: 8789, keys: ["extra.sidecar_port", "PHOTON_SIDECAR_PORT"] },
  },
  { name: "qqbot", forcedBy: [["QQ_APP_ID"], ["QQ_CLIENT_SECRET"]], ...AIOHTTP, lockedBy: ["QQ_APP_ID"] },
  // It also needs the raft program. Port 0 is any free one.
  {
    name: "raft",
    enabledBy: [["RAFT_PROFILE"], ["extra.bridge_token"]],
    ...AIOHTTP,
    listens: { default: 0, keys: ["extra.port"] },
  },
  { name: "relay", enabledBy: [["GATEWAY_RELAY_URL"], ["extra.relay_url"]] },
  { name: "signal", enabledBy: [["SIGNAL_HTTP_URL", "SIGNAL_ACCOUNT"]], lockedBy: ["SIGNAL_ACCOUNT"] },
  { name: "simplex", enabledBy: [["SIMPLEX_WS_URL"]] },
  {
    name: "slack",
    enabledBy: [["SLACK_BOT_TOKEN"]],
    extras: ["messaging"],
    modules: ["slack_bolt"],
    lockedBy: ["SLACK_APP_TOKEN"],
  },
  {
    name: "sms",
    forcedBy: [["TWILIO_ACCOUNT_SID"]],
    extras: ["sms"],
    modules: ["aiohttp"],
    listens: { default: 8080, keys: ["SMS_WEBHOOK_PORT"] },
  },
  {
    name: "teams",
    enabledBy: [
      ["TEAMS_CLIENT_ID", "TEAMS_CLIENT_SECRET", "TEAMS_TENANT_ID"],
      ["extra.client_id", "TEAMS_CLIENT_SECRET", "extra.tenant_id"],
      ["extra.client_id", "extra.client_secret", "extra.tenant_id"],
    ],
    extras: ["teams"],
    modules: ["microsoft_teams"],
    listens: { default: 3978, keys: ["TEAMS_PORT", "extra.port"] },
  },
  {
    name: "telegram",
    enabledBy: [["TELEGRAM_BOT_TOKEN"]],
    extras: ["messaging"],
    modules: ["telegram"],
    lockedBy: ["TELEGRAM_BOT_TOKEN"],
    listens: { default: 8443, keys: ["TELEGRAM_WEBHOOK_PORT"], onlyWith: { keys: ["TELEGRAM_WEBHOOK_URL"] } },
  },
  {
    name: "webhook",
    forcedBy: [["WEBHOOK_ENABLED"]],
    ...AIOHTTP,
    listens: { default: 8644, keys: ["WEBHOOK_PORT", "extra.port"] },
  },
  { name: "wecom", forcedBy: [["WECOM_BOT_ID", "WECOM_SECRET"]], enabledBy: [["extra.bot_id"]], ...AIOHTTP },
  {
    name: "wecom_callback",
    forcedBy: [["WECOM_CALLBACK_CORP_ID", "WECOM_CALLBACK_CORP_SECRET"]],
    enabledBy: [["extra.corp_id"], ["extra.apps"]],
    extras: ["messaging", "wecom"],
    modules: ["aiohttp", "defusedxml"],
    listens: { default: 8645, keys: ["WECOM_CALLBACK_PORT", "extra.port"] },
  },
  { name: "weixin", forcedBy: [["WEIXIN_TOKEN"], ["WEIXIN_ACCOUNT_ID"]], ...AIOHTTP, lockedBy: ["WEIXIN_TOKEN"] },
  // It also needs Node. Its lock is on a session folder, which no other host can share.
  {
    name: "whatsapp",
    forcedBy: [["WHATSAPP_ENABLED"]],
    ...AIOHTTP,
    listens: { default: 3000, keys: ["extra.bridge_port"] },
  },
  {
    name: "whatsapp_cloud",
    forcedBy: [["WHATSAPP_CLOUD_PHONE_NUMBER_ID", "WHATSAPP_CLOUD_ACCESS_TOKEN"]],
    ...AIOHTTP,
    listens: { default: 8090, keys: ["WHATSAPP_CLOUD_WEBHOOK_PORT", "extra.webhook_port"] },
  },
  {
    name: "yuanbao",
    forcedBy: [
      ["YUANBAO_APP_ID", "YUANBAO_APP_SECRET"],
      ["YUANBAO_APP_KEY", "YUANBAO_APP_SECRET"],
    ],
    lockedBy: ["YUANBAO_APP_ID"],
  },
];

/** What 0.22 changes in single channels. Its installer always takes the extra `all`, which has aiohttp and `google`. */
const changes022: Record<string, Partial<ChannelKind>> = {
  api_server: { enabledBy: [["API_SERVER_KEY"]] },
  discord: { extras: ["discord"] },
  feishu: { extras: ["feishu"] },
  google_chat: { extras: ["google-chat"], modules: ["googleapiclient", "google.cloud.pubsub_v1"] },
  homeassistant: { extras: [], plugin: "homeassistant" },
  matrix: { modules: ["mautrix", "asyncpg", "aiosqlite", "aiohttp_socks"] },
  slack: { extras: ["slack"] },
  teams: { modules: ["microsoft_teams.apps"] },
  telegram: { extras: ["telegram"] },
  wecom_callback: { extras: ["wecom"] },
};

/** Every channel of Hermes 0.22.2. No variable overrides `enabled: false` any more. */
const kinds022: readonly ChannelKind[] = [
  ...kinds019.map(({ forcedBy = [], enabledBy = [], ...kind }) => ({
    ...kind,
    enabledBy: [...forcedBy, ...enabledBy],
    ...(kind.modules?.join() === "aiohttp" && { extras: [] }),
    ...changes022[kind.name],
  })),
  {
    name: "a2a",
    enabledBy: [["A2A_PORT"], ["extra.enabled"]],
    listens: { default: 9900, keys: ["A2A_PORT", "extra.port"] },
  },
  // It also needs the buzz program.
  {
    name: "buzz",
    enabledBy: [
      ["BUZZ_PRIVATE_KEY", "BUZZ_RELAY_URL"],
      ["BUZZ_PRIVATE_KEY", "extra.relay_url"],
    ],
    lockedBy: ["BUZZ_PRIVATE_KEY", "BUZZ_RELAY_URL"],
  },
].sort((a, b) => (a.name < b.name ? -1 : 1));

const tables = { "0.19": kinds019, "0.22": kinds022 };

/** Sorted by name. */
export function channelKindsOf(version: string): readonly ChannelKind[] {
  return tables[abilitiesOf(version).channelTable];
}

/** In a shared profile, these channels report fatal errors to gateway_state.json, but never report `connected`. */
export const SILENT_WHEN_SHARED: readonly string[] = ["email", "signal", "slack", "sms"];

/** Where Hermes looks for a key of `lockedBy` that .env lacks. */
export const IDENTITY_ALSO_AT: Readonly<Record<Key, Key[]>> = {
  BUZZ_RELAY_URL: ["extra.relay_url"],
  DISCORD_BOT_TOKEN: ["token"],
  FEISHU_APP_ID: ["extra.app_id"],
  IRC_NICKNAME: ["extra.nickname"],
  IRC_SERVER: ["extra.server"],
  LINE_CHANNEL_ACCESS_TOKEN: ["extra.channel_access_token"],
  QQ_APP_ID: ["extra.app_id"],
  SIGNAL_ACCOUNT: ["extra.account"],
  TELEGRAM_BOT_TOKEN: ["token"],
  WEIXIN_TOKEN: ["token", "extra.token"],
  YUANBAO_APP_ID: ["YUANBAO_APP_KEY", "extra.app_id"],
};
