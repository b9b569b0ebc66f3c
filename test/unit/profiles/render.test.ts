import { describe, expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { renderedFiles } from "../../../src/operations/review/rendered-files.js";
import { box, complaints, load, type Files } from "../inventory/project.js";

const home = "/home/agent/.hermes";
const later = "hermes: { version: 0.21.0 }\n";
const on022 = "hermes: { version: 0.22.2 }\n";
const secret = (name: string): string => `{ secret: { env: ${name} } }`;

function render(keys: string, files: Files = {}) {
  const inventory = load({ "inventory/fleet.yaml": box(keys), ...files });
  const target = targetIn(inventory, inventory.hosts[0]!);
  const keysOf = (file: string) => target.keys![`${home}/${file}`];
  return { target, keysOf, root: inventory.root, services: Object.keys(target.services ?? {}).sort() };
}

describe("what a profile inherits", () => {
  test.each([
    ["a model", "model: { default: big }", "{}", { "model.default": "big" }],
    [
      "a model, in part",
      "model: { default: big, provider: x }",
      "{ config: { model: { default: small } } }",
      { "model.default": "small", "model.provider": "x" },
    ],
    [
      "no key that it drops",
      "model: { default: big, base_url: u }",
      "{ config: { model: { base_url: null } } }",
      { "model.default": "big" },
    ],
    ["no secret", `model: { api_key: ${secret("A")} }`, "{}", {}],
    ["no literal key", "model: { api_key: hunter2hunter2 }", "{}", {}],
    ["no password in an address", 'model: { base_url: "https://me:pw@example.net" }', "{}", {}],
    ["no list that holds a key", "fallback_providers: [{ model: m, api_key: abc123 }]", "{}", {}],
    ["no placeholder that it cannot fill", 'model: { api_key: "${KEY}" }', "{}", {}],
    [
      "a placeholder that it can",
      'model: { api_key: "${KEY}" }',
      "{ inheritEnv: [KEY] }",
      { "model.api_key": "${KEY}" },
    ],
    ["no bots or tools", "discord: { require_mention: true }, mcp_servers: { a: { command: b } }", "{}", {}],
  ])("%s", (_, config, profile, expected) => {
    const { keysOf } = render(`config: { ${config} }\nenv: { KEY: ${secret("A")} }\nprofiles: { coder: ${profile} }`);
    expect(keysOf("profiles/coder/config.yaml")).toEqual(expected);
  });

  test("only the variables that it asks for", () => {
    const { keysOf } = render(
      "env: { A: a, B: b }\nprofiles: { coder: { inheritEnv: [B], env: { C: 007 } }, bare: {} }",
    );
    expect(keysOf("profiles/coder/.env")).toEqual({ B: "b", C: "007" });
    expect(keysOf("profiles/bare/.env")).toEqual({});
  });
});

describe("the API key of a profile", () => {
  const api = `env: { API_SERVER_KEY: ${secret("HOST")} }\n`;
  const [hosts, own] = [{ secret: { env: "HOST" } }, { secret: { env: "OWN" } }];

  test.each([
    ["is none on 0.19, where the host's opens it", api, "{}", undefined],
    ["is the host's on 0.22", on022 + api, "{}", hosts],
    [
      "is the host's from its config",
      `${on022}config: { api_server: { enabled: true, key: ${secret("HOST")} } }\n`,
      "{}",
      hosts,
    ],
    ["is the host's when it asks", on022 + api, "{ inheritEnv: [API_SERVER_KEY] }", hosts],
    ["is its own if it has one", on022 + api, `{ env: { API_SERVER_KEY: ${secret("OWN")} } }`, own],
    ["is empty if its address is to stay closed", on022 + api, '{ env: { API_SERVER_KEY: "" } }', ""],
    ["is none if it would open a port", on022 + api, "{ standalone: true }", undefined],
    ["is none if the API server is off", `${on022}${api}config: { api_server: { enabled: false } }\n`, "{}", undefined],
  ])("%s", (_, host, profile, key) => {
    const { keysOf, target } = render(`${host}profiles: { a: ${profile} }`);
    expect(keysOf("profiles/a/.env")!.API_SERVER_KEY).toEqual(key);
    expect(target.services!["hermes-fleet-gateway.service"]!.gateway!.channels).not.toContain("a:api_server");
  });
});

describe("layouts", () => {
  const gateway = "hermes-fleet-gateway.service";
  const own = "hermes-fleet-gateway-a.service";
  const jobs = "hermes-fleet-jobs.service";

  test.each([
    ["no profiles", "profiles: {}", undefined, [gateway]],
    ["a shared gateway on 0.19", "profiles: { a: {} }", true, [gateway, jobs]],
    ["a shared gateway that runs every job", `${later}profiles: { a: {} }`, true, [gateway]],
    ["standalone on 0.19", "profiles: { a: { standalone: true }, b: { parked: true } }", false, [own, gateway]],
    ["standalone where false is rewritten", `${later}profiles: { a: { standalone: true } }`, undefined, [own, gateway]],
    ["a mix", `${later}profiles: { a: { standalone: true }, b: {} }`, true, [own, gateway]],
    [
      "a shared gateway on 0.18, with no API server",
      "hermes: { version: 0.18.2 }\nprofiles: { a: {} }",
      true,
      [gateway, jobs],
    ],
    ["a parked standalone profile", "profiles: { a: { standalone: true, parked: true } }", undefined, [gateway]],
    ["a parked host", "parked: true\nprofiles: { a: {} }", true, []],
  ])("%s", (_, keys, multiplex, services) => {
    const rendered = render(keys);
    expect(rendered.keysOf("config.yaml")!["gateway.multiplex_profiles"]).toBe(multiplex);
    expect(rendered.services).toEqual(services);
  });

  test("a profile's bot and an MCP server bring their extras, and the shared gateway must connect that bot", () => {
    const keys = `profiles: { a: { env: { TELEGRAM_BOT_TOKEN: ${secret("T")} } }, b: {} }\nmcpServers: { fs: { command: fs } }`;
    const { target, keysOf } = render(keys);
    expect(target.release!.extras).toEqual(["mcp", "messaging"]);
    expect(target.services![gateway]!.gateway).toMatchObject({ channels: ["telegram"], profiles: ["a", "b"] });
    expect(keysOf("profiles/b/config.yaml")).toEqual({
      "platforms.telegram.enabled": false,
    });
    expect(render(later + keys).target.services![gateway]!.gateway!.channels).toEqual(["a:telegram"]);
  });
});

describe("local files", () => {
  const keys = "profiles: { a: { parked: true, persona: soul.md, skills: [one, many] } }";
  const files = { "soul.md": "Be kind.\n", "one/SKILL.md": "1", "many/x/SKILL.md": "2", "many/x/run.sh": "3" };

  test("are rendered where the profile is kept, and declared by hash alone", () => {
    const { target, root } = render(keys, files);
    const rendered = [...renderedFiles(target, root)].filter(([path]) => path.includes("/profiles/"));
    expect(
      rendered.map(([path, bytes]) => `${path.replace(`${home}/profiles/.off/a/`, "")} ${bytes.toString()}`),
    ).toEqual(["SOUL.md Be kind.\n", "skills/one/SKILL.md 1", "skills/x/SKILL.md 2", "skills/x/run.sh 3"]);
    expect(JSON.stringify(target)).not.toContain("Be kind");
  });

  test("hash alike whatever an editor or the Finder adds, and differently after an edit", () => {
    const contentWith = (changes: Files) => render(keys, { ...files, ...changes }).target.content;
    expect(contentWith({ "soul.md": "\ufeffBe kind.\r\n", "many/.DS_Store": "x" })).toEqual(contentWith({}));
    expect(contentWith({ "many/x/run.sh": "4" })).not.toEqual(contentWith({}));
  });

  test.each([
    ["persona: gone.md", "persona: gone.md does not exist"],
    ["persona: latin.md", "is not UTF-8"],
    ["persona: one", "is not a file"],
    ["skills: soul.md", "is a file; name the folder"],
    ["skills: inventory", "holds no SKILL.md"],
    ["skills: [many, many/x]", "both hold x/SKILL.md"],
    ["profiles: { a: { jobs: { j: { schedule: every 1h, promptFile: gone } } } }", "jobs.j.promptFile: gone does not"],
  ])("refuses %s", (line, message) => {
    const project = { ...files, "latin.md": Buffer.from([0xe9]), "inventory/fleet.yaml": box(line) };
    expect(complaints(project)).toEqual([expect.stringMatching(new RegExp(`^6: .*${message}`))]);
  });
});

test.each([
  ...["hermes", "test", "tmp", "root", "sudo", "env", "config"].map((name) => [
    `profiles: { ${name}: {} }`,
    "reserved name",
  ]),
  ["profiles: { default: {} }", "the host's own keys describe the default profile"],
  ["profiles: { Coder: {} }", "lower-case"],
  ["profiles: { a: { standalone: true }, b: {} }", "serve it twice"],
  ["profiles: { a: { env: { WEBHOOK_ENABLED: true } } }", "would skip this profile"],
  [`profiles: { a: { env: { API_SERVER_KEY: ${secret("K")} } } }`, "a key of its own needs Hermes 0.22.0"],
  [`${on022}profiles: { a: { env: { API_SERVER_KEY: ${secret("K")} } } }`, "enable api_server on the host too"],
  [
    `${on022}env: { API_SERVER_KEY: ${secret("K")} }\nprofiles: { a: { env: { API_SERVER_KEY: short } } }`,
    "profiles.a.env.API_SERVER_KEY: has fewer than 16 characters",
  ],
  [`${on022}profiles: { a: { env: { TWILIO_ACCOUNT_SID: a } } }`, "enable api_server or webhook on the host"],
  [
    `hermes: { version: 0.18.2 }\nenv: { API_SERVER_KEY: ${secret("K")} }\nprofiles: { a: {} }`,
    "update to Hermes 0.19.0 or later, or make every profile standalone",
  ],
  ["profiles: { a: {} }\nconfig: { gateway: { multiplex_profiles: false } }", "contradicts the profiles"],
  ["profiles: { a: { inheritEnv: [NOPE] } }", "not in the host's env"],
  [`profiles: { a: { env: { A: "'a\\" b" } } }`, "cannot read back"],
  ["jobs: { a: { schedule: 30m, prompt: p } }", "must recur"],
  ["jobs: { a: { schedule: 0 24 * * *, prompt: p } }", "must recur"],
  ["jobs: { a: { schedule: 0 9 * * MON, prompt: p } }", "must recur"],
  ["jobs: { a: { schedule: every 1h } }", "needs a prompt, a promptFile or a script"],
  ["mcpServers: { a: { args: [b] } }", "either command or url"],
  ["plugins: { a: { git: /srv/a, commit: main } }", "40 hex digits"],
  [`plugins: { a: { git: "https://me:pw@example.net/a", commit: ${"a".repeat(40)} } }`, "must not hold a credential"],
])("refuses %j", (keys, message) => {
  expect(complaints(box(keys))).toEqual([expect.stringContaining(message)]);
});
