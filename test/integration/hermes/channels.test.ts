import { beforeAll, describe, expect, test } from "vitest";
import { declaredChannels, requirementsOf, type Settings } from "../../../src/hermes/channels.js";
import { isNewerThanTested } from "../../../src/hermes/releases.js";
import { askPython } from "../formats/python.js";
import {
  bundledKinds,
  channelsOracle,
  questionFor,
  situationsFor,
  type Answer,
} from "../../support/hermes-tables/channel-situations.js";

const namesOf = (settings: Settings, version = "0.19.0") => declaredChannels(settings, version).map(({ name }) => name);
const secret = { secret: { env: "SOMETHING" } };
const bot = { TELEGRAM_BOT_TOKEN: "1:a" };

// 0.22 runs only on a lab host, so its table meets its loader in test/e2e/pm-channels.test.ts.
describe("real Hermes 0.19.0", () => {
  const kinds = bundledKinds("0.19.0");
  const situations = situationsFor("0.19.0");
  const everySituation = Object.values(situations).flat();
  const installed = kinds.filter(({ extras }) => extras?.join() === "messaging").flatMap((kind) => kind.modules);
  let hermes: Answer;

  beforeAll(() => {
    hermes = askPython(channelsOracle, questionFor("0.19.0", installed));
  }, 120_000);

  test("has the channels and extras of the table", () => {
    expect(kinds.map(({ name }) => name)).toEqual(hermes.names);
    expect(hermes.extras).toEqual(expect.arrayContaining(kinds.flatMap(({ extras }) => extras ?? [])));
    expect(hermes.modules).toEqual(installed);
  });

  test.each(Object.entries(situations))("agrees with the table on %s", (_, all) => {
    for (const settings of all) {
      expect
        .soft(namesOf(settings), JSON.stringify(settings))
        .toEqual(hermes.enabled[everySituation.indexOf(settings)]);
    }
  });

  test("has no other variable that enables a channel", () => {
    expect(hermes.enabledByOthers).toEqual([]);
  });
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
  expect(declaredChannels(settings, "0.19.0").map((channel) => channel.port)).toEqual([port]);
});

const off = (name: string) => ({ platforms: { [name]: { enabled: false } } });

test.each<[when: string, settings: Settings, on019: string[], on022: string[]]>([
  ["a key meets enabled: false", { env: { API_SERVER_KEY: secret }, config: off("api_server") }, ["api_server"], []],
  ["the API server has no key", { env: { API_SERVER_ENABLED: "true" } }, ["api_server"], []],
  ["A2A has a port", { env: { A2A_PORT: "9901" } }, [], ["a2a"]],
  ["a relay stands in front", { env: { ...bot, GATEWAY_RELAY_URL: "u" } }, ["relay", "telegram"], ["relay"]],
  ["the relay is off", { env: { ...bot, GATEWAY_RELAY_URL: "u" }, config: off("relay") }, ["telegram"], ["telegram"]],
])("releases differ when %s", (_, settings, on019, on022) => {
  expect([namesOf(settings, "0.19.0"), namesOf(settings, "0.22.2")]).toEqual([on019, on022]);
});

test.each([
  ["0.19.0", 8642],
  ["0.22.2", 9000],
])("a port beside extra gives %s the port %i", (version, port) => {
  const config = { platforms: { api_server: { enabled: true, port: 9000 } } };
  expect(declaredChannels({ config }, version)).toMatchObject([{ port }]);
});

test.each<[what: string, agent: object, on019: string, on022: string]>([
  ["nothing", { config: { mcp_servers: {} }, env: {} }, " / ", " / "],
  ["the API server", { env: { API_SERVER_KEY: secret } }, "messaging / aiohttp", " / aiohttp"],
  ["an MCP server", { config: { mcp_servers: { a: {} } } }, "mcp / mcp", " / mcp"],
  ["Chorus", { chorus: {} }, "mcp / mcp", " / mcp"],
  ["Telegram", { env: bot }, "messaging / telegram", "telegram / telegram"],
  [
    "the bots of a profile",
    { profiles: { a: { env: { DISCORD_BOT_TOKEN: secret, SLACK_BOT_TOKEN: secret } } } },
    "messaging / discord slack_bolt",
    "discord slack / discord slack_bolt",
  ],
  ["SMS", { env: { TWILIO_ACCOUNT_SID: "a" } }, "sms / aiohttp", " / aiohttp"],
  ["Anthropic's models", { config: { model: { provider: "anthropic" } } }, " / ", "anthropic / anthropic"],
])("the extras and modules for %s", (_, agent, on019, on022) => {
  const needs = ["0.19.0", "0.22.2"].map((version) => requirementsOf({ ...agent, hermes: { version } }));
  expect(needs.map(({ extras, modules }) => `${extras.join(" ")} / ${modules.join(" ")}`)).toEqual([on019, on022]);
});

test.each<[what: string, agent: object, extras: string[]]>([
  ["Claude through OpenRouter", { config: { model: { provider: "openrouter", default: "anthropic/claude" } } }, []],
  ["a model given as a name alone", { config: { model: "anthropic" } }, []],
  ["an alias, as typed", { config: { model: { provider: " Claude " } } }, ["anthropic"]],
  ["a key and no provider", { env: { ANTHROPIC_API_KEY: secret } }, ["anthropic"]],
  ["a proxy's path", { config: { model: { base_url: "https://example.net/anthropic/" } } }, ["anthropic"]],
  ["a host that only looks alike", { config: { model: { base_url: "https://api.anthropic.com.example/v1" } } }, []],
  ["a named provider", { config: { providers: { mine: { transport: "anthropic_messages" } } } }, ["anthropic"]],
  ["a fallback", { config: { fallback_providers: [{ provider: "bedrock" }] } }, ["anthropic", "bedrock"]],
  ["an auxiliary model", { config: { auxiliary: { vision: { provider: "vertex" } } } }, ["vertex"]],
  ["a profile's job", { profiles: { a: { jobs: { digest: { provider: "minimax" } } } } }, ["anthropic"]],
  ["Entra ID", { config: { model: { provider: "azure-foundry", auth_mode: "entra_id" } } }, ["azure-identity"]],
])("the model SDKs on 0.22 for %s", (_, agent, extras) => {
  expect(requirementsOf({ ...agent, hermes: { version: "0.22.2" } }).extras).toEqual(extras);
});

test.each([
  ["0.9.0", false],
  ["0.22.9", false],
  ["0.22.2+14.g0a1b2c3", false],
  ["0.23.0", true],
  ["0.23.1+2.g0a1b2c3", true],
  ["0.100.0", true],
  ["1.0.0", true],
])("whether %s is newer than any tested: %s", (version, isNewer) => {
  expect(isNewerThanTested(version)).toBe(isNewer);
});
