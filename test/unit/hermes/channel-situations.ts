// Settings on which our table of channels must agree with the loader of a real release.
import { channelKindsOf, type ChannelKind } from "../../../src/hermes/channel-table.js";
import type { Settings } from "../../../src/hermes/channels.js";

const valueFor = (key: string): string => (/enabled$/i.test(key) ? "true" : "12345678901234567890");

function withKeys(name: string, keys: string[], block: object = {}): Settings {
  const env = keys.filter((key) => !key.startsWith("extra.")).map((key) => [key, valueFor(key)]);
  const extra = keys
    .filter((key) => key.startsWith("extra."))
    .map((key) => [key.slice("extra.".length), valueFor(key)]);
  const platform = { ...block, ...(extra.length > 0 && { extra: Object.fromEntries(extra) }) };
  return { env: Object.fromEntries(env), config: { platforms: { [name]: platform } } };
}

/** Each way to enable the channel: whole, against `enabled: false`, and with one key left out. */
function situationsOf({ name, enabledBy = [], forcedBy = [] }: ChannelKind): Settings[] {
  return [
    withKeys(name, [], { enabled: true }),
    ...[...enabledBy, ...forcedBy].flatMap((keys) => [
      withKeys(name, keys),
      withKeys(name, keys, { enabled: false }),
      ...keys.map((_, index) => withKeys(name, keys.toSpliced(index, 1))),
    ]),
  ];
}

const bot = { TELEGRAM_BOT_TOKEN: "1:abcd" };
const relay = { ...bot, GATEWAY_RELAY_URL: "ws://127.0.0.1:9", WEBHOOK_ENABLED: "true" };

const spellings: Settings[] = [
  {},
  { env: { TELEGRAM_BOT_TOKEN: "", WEBHOOK_ENABLED: "false", API_SERVER_ENABLED: "ON" } },
  { env: bot, config: { telegram: { enabled: false }, platforms: { telegram: { enabled: true } } } },
  { env: bot, config: { gateway: { platforms: { telegram: { enabled: "no" } } } } },
  { env: bot, config: { gateway: { telegram: { enabled: false } }, platforms: { telegram: { enabled: true } } } },
  { config: { gateway: { platforms: { webhook: { enabled: false } } }, platforms: { webhook: { enabled: "yes" } } } },
  { config: { gateway: { webhook: { enabled: true } } } },
  { config: { platforms: { telegram: { token: "1:a" }, api_server: { extra: { key: "k" } } } } },
  { config: { platforms: { feishu: { app_id: "a" } } } },
  { config: { wecom: { bot_id: "a" }, feishu: { extra: { app_id: "a" } } } },
  { config: { platforms: { a2a: { extra: { enabled: false } } } } },
  { env: { WHATSAPP_ENABLED: "false" }, config: { platforms: { whatsapp: { enabled: true } } } },
  { env: relay },
  { env: { ...relay, GATEWAY_RELAY_ALLOW_DIRECT_PLATFORMS: "true" } },
];

/** The channels that come with the release. */
export const bundledKinds = (version: string): ChannelKind[] => channelKindsOf(version).filter(({ plugin }) => !plugin);

export function situationsFor(version: string): Record<string, Settings[]> {
  return {
    ...Object.fromEntries(bundledKinds(version).map((kind) => [kind.name, situationsOf(kind)])),
    "the other places and spellings of a switch": spellings,
  };
}

/** What channels_oracle.py reads. */
export function questionFor(version: string, modules: unknown[]): object {
  return {
    settings: Object.values(situationsFor(version)).flat(),
    modules,
    keys: bundledKinds(version).flatMap(({ enabledBy = [], forcedBy = [] }) => [...enabledBy, ...forcedBy].flat()),
  };
}

export interface Answer {
  names: string[];
  extras: string[];
  modules: string[];
  /** For each of the question's settings. */
  enabled: string[][];
  enabledByOthers: string[];
}
