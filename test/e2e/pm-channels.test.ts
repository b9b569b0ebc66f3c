// Real Hermes 0.22.2 with lazy installs off: its bots, the keys of its API, and our tables beside its own.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { channelKindsOf } from "../../src/hermes/channel-table.js";
import { declaredChannels } from "../../src/hermes/channels.js";
import { modelSdks, modelSdksOf } from "../../src/hermes/model-sdks.js";
import { abilitiesOf } from "../../src/hermes/releases.js";
import { ask } from "../lab/index.js";
import { startTelegram } from "../lab/telegram.js";
import { apiKey, exits, pmHermes, read, runOf, useFleet } from "../support/fleet.js";
import {
  bundledKinds,
  channelsOracle,
  questionFor,
  situationsFor,
  type Answer,
} from "../support/hermes-tables/channel-situations.js";

const { version } = pmHermes;
const coderKey = "coder-marker-81d0b6f2c7a94e35";
const bots = { default: "1001:default-marker-3c9e51b7a0d2", coder: "1002:coder-marker-7f4a86e1c5b3" };
const fleet = useFleet({
  hermes: pmHermes,
  env: { CODER_KEY: coderKey, DEFAULT_BOT: bots.default, CODER_BOT: bots.coder },
});
const patience = { timeout: 120_000, interval: 500 };
const secret = (env: string) => ({ secret: { env } });
const spec = () => fleet.project.inventory.hosts.h1;
const say = (profile: string | undefined, key: string) => ask(fleet.hosts[0], { key, profile, text: "Hello" });

async function up() {
  fleet.project.declare();
  await exits(0, fleet.project.fleet("up", "--yes"));
}

let telegram;
beforeAll(async () => {
  telegram = await startTelegram({ address: fleet.lab.controllerAddress, tokens: Object.values(bots) });
});
afterAll(() => telegram?.close());

test("a message to each Telegram bot gets its own profile's answer, with nothing downloaded on demand", async () => {
  spec().config = { ...telegram.config, security: { allow_lazy_installs: false } };
  spec().env = { ...telegram.env, TELEGRAM_BOT_TOKEN: secret("DEFAULT_BOT") };
  spec().rollout = { prompt: "Are you there?" };
  spec().canary = true;
  spec().profiles = {
    coder: {
      config: { ...telegram.config, model: { default: "coder-model" } },
      env: { ...telegram.env, TELEGRAM_BOT_TOKEN: secret("CODER_BOT"), API_SERVER_KEY: secret("CODER_KEY") },
    },
    writer: { config: { model: { default: "writer-model", api_key: secret("CODER_KEY") } } },
    closed: { env: { API_SERVER_KEY: "" } },
  };
  await up();
  fleet.index.withheld = /./;

  telegram.send(bots.default, "What time is it?");
  telegram.send(bots.coder, "Does it compile?");
  const replies = (token: string) => () => telegram.replies(token).join("\n");
  await expect.poll(replies(bots.default), patience).toContain("mock heard: What time is it?");
  await expect.poll(replies(bots.coder), patience).toContain("coder-model heard: Does it compile?");
  expect(fleet.model.requests.map(({ messages }) => messages.at(-1).content)).toContain("Are you there?");
  await exits(0, fleet.project.fleet("status"));
  await exits(0, fleet.project.fleet("drift"));
});

test("a shared profile's address takes its own key, or its host's if it declares none", async () => {
  expect(await say(undefined, apiKey)).toContain("mock heard: Hello");
  expect(await say("coder", coderKey)).toContain("coder-model heard: Hello");
  expect(await say("writer", apiKey)).toContain("writer-model heard: Hello");
  for (const [profile, key] of [
    [undefined, coderKey],
    ["coder", apiKey],
    ["writer", coderKey],
    ["closed", apiKey],
  ] as const) {
    await expect(say(profile, key), profile).rejects.toThrow("401");
  }
});

test("a profile's key that Hermes would not take is refused before the gateway is touched", async () => {
  const run = await runOf(fleet.hosts[0]);
  fleet.project.env.CODER_KEY = "too-short";
  const { output } = await exits(1, fleet.project.fleet("up", "--yes"));
  fleet.project.env.CODER_KEY = coderKey;

  expect(output).toMatch(/API_SERVER_KEY .*CODER_KEY.* has fewer than 16 characters/);
  expect(await runOf(fleet.hosts[0])).toBe(run);
});

test("a changed key of the host reaches the profiles that share it, and a changed model key is proved", async () => {
  const newKey = "new-marker-0b7d2e94c1a6f358";
  Object.assign(fleet.project.env, { TEST_API_KEY: newKey, WRITER_KEY: "writer-marker-5e8a13c7" });
  spec().profiles.writer.config.model.api_key = secret("WRITER_KEY");
  await up();

  expect(fleet.model.requests).toContainEqual(
    expect.objectContaining({ model: "writer-model", key: "writer-marker-5e8a13c7" }),
  );
  expect(await say("writer", newKey)).toContain("writer-model heard: Hello");
  await expect(say("writer", apiKey)).rejects.toThrow("401");
  expect(await say("coder", coderKey)).toContain("coder-model heard: Hello");
  expect(fleet.project.transcript + fleet.project.state()).not.toContain("-marker-");
});

/** Runs a script on the release's own Python, in an empty home, with JSON in and out. */
async function askRelease<T>(script: URL, question: unknown = null): Promise<T> {
  const facts = JSON.parse(await read(fleet.hosts[0], "cat ~/.hermes/installs/*/facts.json"));
  const answer = await read(
    fleet.hosts[0],
    `cd "$(mktemp -d)" && cat >oracle.py <<'END'\n${readFileSync(script, "utf8")}END
    env -i HOME="$PWD" HERMES_HOME="$PWD" PATH=/usr/bin:/bin ${facts.packages.venv.environment}/bin/python -I oracle.py \\
      <<'END'\n${JSON.stringify(question)}\nEND`,
  );
  return JSON.parse(answer);
}

describe("our tables beside the release's", () => {
  const kinds = channelKindsOf(version);
  const situations = Object.values(situationsFor(version)).flat();
  const inEveryInstall = [...new Set(kinds.flatMap(({ extras, modules }) => (extras?.length ? [] : (modules ?? []))))];
  let loader: Answer;
  let tables: {
    modulesByExtra: Record<string, string[]>;
    modeByProvider: Record<string, string>;
    modeByAlias: Record<string, string>;
    listening: string[];
    mirrored: string[];
    keys: string[];
  };

  beforeAll(async () => {
    loader = await askRelease(channelsOracle, questionFor(version, inEveryInstall));
    tables = await askRelease(new URL("tables_oracle.py", channelsOracle));
  });

  test("the same channels exist, and the same settings enable them", () => {
    // The release keeps the name of a channel that has moved to a plugin.
    expect(kinds.map(({ name }) => name)).toEqual(expect.arrayContaining(loader.names));
    expect(loader.names).toEqual(expect.arrayContaining(bundledKinds(version).map(({ name }) => name)));
    for (const [index, settings] of situations.entries()) {
      const ours = declaredChannels(settings, version).map(({ name }) => name);
      expect.soft(ours, JSON.stringify(settings)).toEqual(loader.enabled[index]);
    }
    expect(loader.enabledByOthers).toEqual([]);
  });

  test("each extra is proved by a module that the release looks for too, and the rest come with every install", () => {
    for (const { extras = [], modules = [] } of [...kinds, ...modelSdks]) {
      for (const extra of extras) expect.soft(modules, extra).toContain(tables.modulesByExtra[extra]?.[0]);
    }
    expect(loader.modules).toEqual(inEveryInstall);
  });

  test.each([
    ["anthropic_messages", "anthropic"],
    ["bedrock_converse", "bedrock"],
  ])("every name for the protocol %s brings the extra %s", (protocol, extra) => {
    const namesIn = (table: Record<string, string>) => Object.keys(table).filter((name) => table[name] === protocol);
    const models = [
      ...namesIn(tables.modeByProvider).map((provider) => ({ provider })),
      ...namesIn(tables.modeByAlias).map((mode) => ({ api_mode: mode })),
    ];
    expect(models.length).toBeGreaterThan(1);
    const lacking = models.filter(
      (model) => !modelSdksOf({ config: { model } }).some((sdk) => sdk.extras.includes(extra)),
    );
    expect(lacking).toEqual([]);
  });

  test("the same channels share the host's port, and no key that we call ignored has a default", () => {
    const { sharedListenerChannels, mirroredChannels, unknownKeys } = abilitiesOf(version);
    expect(sharedListenerChannels.toSorted()).toEqual(tables.listening);
    expect(mirroredChannels.filter((name) => sharedListenerChannels.includes(name))).toEqual(tables.mirrored);
    expect(unknownKeys.filter((key) => tables.keys.includes(key))).toEqual([]);
  });
});
