import { describe, expect, test } from "vitest";
import { channelKindsOf } from "../../../src/hermes/channel-table.js";
import { notesOf } from "../../../src/inventory/notes.js";
import { claimsOf, clashByValue } from "../../../src/inventory/single-owner.js";
import { SecretResolver } from "../../../src/secrets/resolve.js";
import { box, complaints, defaults, load } from "../inventory/project.js";

const fleet = (a: string, b: string, sshOfB = "b"): string =>
  `${defaults}hosts:\n  a: { ssh: a, ${a} }\n  b: { ssh: ${sshOfB}, ${b} }\n`;
const bot = (source = "env: BOT"): string => `env: { TELEGRAM_BOT_TOKEN: { secret: { ${source} } } }`;

const on022 = "hermes: { version: 0.22.2 }";
const api = "env: { API_SERVER_KEY: { secret: { env: K } } }";

describe("a credential that can have one user", () => {
  const locked = (version: string) =>
    channelKindsOf(version).flatMap((kind) => (kind.lockedBy ? { ...kind, version } : []));

  test.each(["0.19.0", "0.22.2"].flatMap(locked))(
    "of $name on $version is refused on a second host, unprinted",
    (kind) => {
      const variables = new Set([...(kind.forcedBy ?? kind.enabledBy)![0]!, ...kind.lockedBy!]);
      const env = `hermes: { version: ${kind.version} }, env: { ${[...variables].map((name) => `${name}: value-marker`).join(", ")} }`;
      const lines = complaints(fleet(env, env));
      expect(lines).toEqual([expect.stringContaining(`${kind.name} credential that profile default on a uses too`)]);
      expect(lines.join()).not.toContain("marker");
    },
  );

  test.each([
    ["a profile asks for its host's", box(`${bot()}\nprofiles: { p: { inheritEnv: [TELEGRAM_BOT_TOKEN] } }`)],
    ["two hosts inherit it", `${fleet("groups: [g]", "groups: [g]")}groups: { g: { ${bot()} } }`],
    [
      "one has it in its config",
      fleet(bot(), "config: { platforms: { telegram: { enabled: true, token: { secret: { env: BOT } } } } }"),
    ],
  ])("is refused when %s", (_, inventory) => {
    expect(complaints(`${inventory}\npolicy: { hidden-channel: ignore }`)).toEqual([
      expect.stringContaining("can have only one user"),
    ]);
  });

  test.each([
    ["a host is parked", fleet(bot(), `parked: true, ${bot()}`)],
    ["a profile is parked", fleet(bot(), `profiles: { p: { parked: true, ${bot()} } }`)],
    ["the bot is switched off", fleet(bot(), `${bot()}, config: { platforms: { telegram: { enabled: false } } }`)],
    ["two stacks each have their own", fleet(bot("pulumi: bot"), `platform: darwin-arm64, ${bot("pulumi: bot")}`)],
  ])("is no clash when %s", (_, inventory) => {
    expect(load(inventory).hosts).toHaveLength(2);
  });

  test("is found by value behind two references, and not printed", async () => {
    const clashWith = (files: Record<string, string>) => {
      const inventory = fleet(bot("file: one"), `profiles: { p: { ${bot("file: two")} } }`);
      const { hosts, root } = load({ "inventory/fleet.yaml": inventory, ...files });
      return clashByValue(claimsOf(hosts), new SecretResolver(root));
    };
    const clash = await clashWith({ one: "value-marker", two: "value-marker\n" });
    expect(clash?.message).toContain(
      "b: profiles.p.env.TELEGRAM_BOT_TOKEN is the telegram credential that profile default on a",
    );
    expect(clash?.message).not.toContain("marker");
    expect(await clashWith({ one: "value-marker", two: "another" })).toBeUndefined();
    expect(await clashWith({})).toBeUndefined();
  });
});

describe("a port", () => {
  test.each([
    [
      "A2A in a shared profile and its host",
      box(`${on022}\nenv: { A2A_PORT: 9900 }\nprofiles: { p: { inheritEnv: [A2A_PORT] } }`),
      9900,
    ],
    [
      "a standalone profile and its host on 0.22",
      box(`${on022}\n${api}\nprofiles: { p: { standalone: true, ${api} } }`),
      8642,
    ],
    ["a standalone profile and its host", box(`${api}\nprofiles: { p: { standalone: true, ${api} } }`), 8642],
    ["two accounts on one machine", fleet(api, `user: other, ${api}`, "a"), 8642],
    ["two channels", box("env: { API_SERVER_KEY: k, WEBHOOK_ENABLED: true, API_SERVER_PORT: 8644 }"), 8644],
  ])("cannot be shared by %s", (_, inventory, port) => {
    expect(complaints(inventory)).toEqual([expect.stringContaining(`listen on port ${port}`)]);
  });

  test("is not opened by a shared profile's API key, or by a channel that its host's listener serves", () => {
    const teams = "config: { platforms: { teams: { enabled: true } } }";
    expect(load(box(`${on022}\n${api}\n${teams}\nprofiles: { p: { ${api}, ${teams} } }`)).hosts).toHaveLength(1);
  });

  test("can be the same on two machines", () => {
    expect(load(fleet(api, api)).hosts).toHaveLength(2);
  });
});

describe("policy", () => {
  const warnings = (inventory: string): string[] => {
    const loaded = load(inventory);
    return loaded.warnings(loaded.hosts).map(({ name, key }) => `${name} ${key.replace("hosts.box.", "")}`);
  };

  test.each([
    ["config: { approvals: { mode: off } }\nprofiles: { p: {} }", "approvals-off config.approvals.mode"],
    ["profiles: { p: { config: { approvals: { mode: false } } } }", "approvals-off profiles.p.config.approvals.mode"],
    ["config: { approvals: { cron_mode: approve } }", "unattended-approve config.approvals.cron_mode"],
    ["env: { API_SERVER_ENABLED: true }", "open-api-server env.API_SERVER_ENABLED"],
    ["env: { GATEWAY_ALLOW_ALL_USERS: true }", "open-bot env.GATEWAY_ALLOW_ALL_USERS"],
    ['env: { TELEGRAM_ALLOWED_USERS: "1, *" }', "open-bot env.TELEGRAM_ALLOWED_USERS"],
    ["config: { whatsapp: { dm_policy: open } }", "open-bot config.whatsapp.dm_policy"],
    ["env: { OPENROUTER_API_KEY: value-marker }", "literal-secret env.OPENROUTER_API_KEY"],
    [
      "mcpServers: { a: { url: u, headers: { Authorization: value-marker } } }",
      "literal-secret mcpServers.a.headers.Authorization",
    ],
    ["config: { approvals: { unattended_mode: deny } }", "ignored-key config.approvals.unattended_mode"],
  ])("warns of %j, unless the fleet ignores it or makes it an error", (keys, warning) => {
    const [name] = warning.split(" ");
    expect(warnings(box(keys))).toEqual([warning]);
    expect(warnings(`${box(keys)}policy: { ${name}: ignore }`)).toEqual([]);
    const errors = complaints(`${box(keys)}policy: { ${name}: error }`);
    expect(errors).toEqual([expect.stringMatching(new RegExp(`^6: .*\\[${name}, an error`))]);
    expect(errors.join()).not.toContain("marker");
  });

  test("refuses two bots of one kind on a gateway that reports one state for both", () => {
    const bot = (name) => `env: { TELEGRAM_BOT_TOKEN: { secret: { env: ${name} } } }`;
    expect(complaints(box(`${bot("A")}\nprofiles: { p: { ${bot("B")} } }`))).toEqual([
      expect.stringMatching(/profiles.p: has a second telegram/),
    ]);
    expect(warnings(box(`${bot("A")}\nprofiles: { p: { standalone: true, ${bot("B")} } }`))).toEqual([]);
  });

  test("refuses tools that a shared profile's chats would never get, unless the fleet says that it knows", () => {
    const inventory = box("profiles: { p: { mcpServers: { a: { command: b } } } }");
    expect(complaints(inventory)).toEqual([expect.stringMatching(/profiles.p.mcpServers.*standalone: true.*0\.21/)]);
    expect(warnings(`${inventory}policy: { tools-not-loaded: warn }`)).toEqual([
      "tools-not-loaded profiles.p.mcpServers",
    ]);
  });

  test.each([
    ["config: { security: { tirith_enabled: false } }", ["ignored-key config.security.tirith_enabled"]],
    [
      "env: { API_SERVER_ENABLED: true }\nprofiles: { p: {} }",
      ["open-api-server env.API_SERVER_ENABLED", "keyless-profile profiles.p"],
    ],
    [
      'config: { api_server: { enabled: true, key: "${BY_HAND}" } }\nprofiles: { p: {} }',
      ["keyless-profile profiles.p"],
    ],
    [`${api}\nprofiles: { p: {}, closed: { env: { API_SERVER_KEY: "" } } }`, []],
    ["config: { agent: { max_turns: unlimited }, terminal: { backend: sprites } }", []],
  ])("on 0.22, %j gives %j", (keys, expected) => {
    expect(warnings(box(`${on022}\n${keys}`))).toEqual(expected);
  });

  test("a careful host has no warning", () => {
    const keys = `hermes: { version: 0.21.0 }
config: { approvals: { mode: smart, unattended_mode: deny }, model: { api_key: "\${KEY}", max_tokens: 9 } }
env: { API_SERVER_KEY: { secret: { env: K } }, GATEWAY_ALLOW_ALL_USERS: false, TELEGRAM_ALLOWED_USERS: "1,2" }`;
    expect(warnings(box(keys))).toEqual([]);
  });

  test.each([
    [box("config: { approvals: { mode: smrt } }"), 'did you mean "smart"'],
    [box("config: { approvals: { cron_mode: off } }"), 'take "off" for approve'],
    [box("config: { approvals: { cronmode: deny } }"), 'did you mean "cron_mode"'],
    [box("config: { approval: { mode: manual } }"), 'did you mean "approvals"'],
    [box("profiles: { p: { config: { terminal: { backend: dokcer } } } }"), 'did you mean "docker"'],
    [box(`${on022}\nconfig: { terminal: { backend: dokcer } }`), 'did you mean "docker"'],
    [box("config: { agent: { max_turns: unlimited } }"), "must be a whole number"],
    [box(`${on022}\nenv: { API_SERVER_KEY: short }`), "16 characters or more"],
    ...["extra: { key: { secret: { env: K } } }", "enabled: false"].map((block) => [
      box(`${on022}\nenv: { API_SERVER_ENABLED: true }\nconfig: { platforms: { api_server: { ${block} } } }`),
      "env.API_SERVER_ENABLED: does not start the API server of Hermes 0.22.2; set config.platforms.api_server.enabled",
    ]),
    [
      box(`${on022}\nenv: { HASS_TOKEN: a }`),
      "env.HASS_TOKEN: enables homeassistant, which Hermes 0.22.2 has only as a plugin",
    ],
    [box("config: { timezone: Mars/Olympus }"), "time zone"],
    [`${box("canary: true")}policy: { aprovals-off: error }`, "approvals-off"],
  ])("refuses what Hermes would misread: %#", (inventory, message) => {
    expect(complaints(inventory)).toEqual([expect.stringContaining(message)]);
  });
});

test("a release newer than any tested gives one note for the line that pins it", () => {
  const inventory = `${fleet("groups: [g]", "groups: [g]")}  c: { ssh: c, ${on022} }\ngroups: { g: { hermes: { version: 0.23.1 } } }`;
  expect(notesOf(load(inventory).hosts)).toMatchObject([
    { line: 7, hosts: ["a", "b"], message: expect.stringContaining("0.23.1 is newer than any release") },
  ]);
});
