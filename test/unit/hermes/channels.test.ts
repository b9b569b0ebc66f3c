import { beforeAll, expect, test } from "vitest";
import { CHANNEL_KINDS, type ChannelKind } from "../../../src/hermes/channel-table.js";
import { declaredChannels, requirementsOf, type Settings } from "../../../src/hermes/channels.js";
import { askPython } from "../formats/python.js";

const namesOf = (settings: Settings) => declaredChannels(settings).map(({ name }) => name);
const secret = { secret: { env: "SOMETHING" } };

function withKeys(name: string, keys: string[], block: object = {}): Settings {
  const env = keys.filter((key) => !key.startsWith("extra.")).map((key) => [key, "true"]);
  const extra = keys.filter((key) => key.startsWith("extra.")).map((key) => [key.slice("extra.".length), "set"]);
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

const bot = { TELEGRAM_BOT_TOKEN: "1:a" };
const situations: Record<string, Settings[]> = {
  ...Object.fromEntries(CHANNEL_KINDS.map((kind) => [kind.name, situationsOf(kind)])),
  "the other places and spellings of a switch": [
    {},
    { env: { TELEGRAM_BOT_TOKEN: "", WEBHOOK_ENABLED: "false", API_SERVER_ENABLED: "ON" } },
    { env: bot, config: { telegram: { enabled: false }, platforms: { telegram: { enabled: true } } } },
    { env: bot, config: { gateway: { platforms: { telegram: { enabled: "no" } } } } },
    { config: { gateway: { platforms: { webhook: { enabled: false } } }, platforms: { webhook: { enabled: "yes" } } } },
    { config: { platforms: { telegram: { token: "1:a" }, api_server: { extra: { key: "k" } } } } },
    { env: { WHATSAPP_ENABLED: "false" }, config: { platforms: { whatsapp: { enabled: true } } } },
  ],
};
const everySituation = Object.values(situations).flat();
const installed = CHANNEL_KINDS.filter(({ extras }) => extras?.join() === "messaging").flatMap((kind) => kind.modules);

let hermes: { names: string[]; extras: string[]; modules: string[]; enabled: string[][]; enabledByOthers: string[] };

beforeAll(() => {
  const keys = CHANNEL_KINDS.flatMap(({ enabledBy = [], forcedBy = [] }) => [...enabledBy, ...forcedBy].flat());
  hermes = askPython(new URL("channels_oracle.py", import.meta.url), {
    settings: everySituation,
    modules: installed,
    keys,
  });
}, 120_000);

test("the table has every channel of real Hermes, and only extras that exist", () => {
  expect(CHANNEL_KINDS.map(({ name }) => name)).toEqual(hermes.names);
  expect(hermes.extras).toEqual(expect.arrayContaining(CHANNEL_KINDS.flatMap(({ extras }) => extras ?? [])));
  expect(hermes.modules).toEqual(installed);
});

test.each(Object.entries(situations))("agrees with Hermes's loader on %s", (_, all) => {
  for (const settings of all) {
    expect.soft(namesOf(settings), JSON.stringify(settings)).toEqual(hermes.enabled[everySituation.indexOf(settings)]);
  }
});

test("no other variable that Hermes knows enables a channel", () => {
  expect(hermes.enabledByOthers).toEqual([]);
});

test("a reference to a secret counts as set", () => {
  expect(namesOf({ env: { TELEGRAM_BOT_TOKEN: secret, API_SERVER_KEY: secret } })).toEqual(["api_server", "telegram"]);
});

test.each<[when: string, settings: Settings, port: number | undefined]>([
  ["nothing overrides it", { env: { API_SERVER_KEY: secret } }, 8642],
  ["config sets it", { config: { platforms: { api_server: { enabled: true, extra: { port: 1 } } } } }, 1],
  [
    ".env sets it too",
    {
      env: { API_SERVER_KEY: secret, API_SERVER_PORT: "2" },
      config: { platforms: { api_server: { extra: { port: 1 } } } },
    },
    2,
  ],
  ["a secret hides it", { env: { API_SERVER_KEY: secret, API_SERVER_PORT: secret } }, undefined],
  ["Telegram polls", { env: bot }, undefined],
  ["Telegram has a webhook", { env: { ...bot, TELEGRAM_WEBHOOK_URL: "https://example.net" } }, 8443],
])("finds the port when %s", (_, settings, port) => {
  expect(declaredChannels(settings).map((channel) => channel.port)).toEqual([port]);
});

test("extras follow from channels and MCP servers", () => {
  expect(requirementsOf({ config: { mcp_servers: {} }, env: {} })).toEqual({ extras: [], modules: [] });
  expect(requirementsOf({ config: { mcp_servers: { a: {} } }, env: { ...bot, API_SERVER_KEY: secret } })).toEqual({
    extras: ["mcp", "messaging"],
    modules: ["aiohttp", "mcp", "telegram"],
  });
});
