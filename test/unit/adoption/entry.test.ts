import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { profileSettings } from "../../../components/profiles/inherit.js";
import { loadInventory } from "../../../src/inventory/load.js";
import { entryFor, formatEntry } from "../../../src/operations/scan/entry.js";

const root = mkdtempSync(join(tmpdir(), "fleet-scan-"));
mkdirSync(join(root, "inventory"));
for (const path of ["stacks", "Pulumi.yaml"]) cpSync(path, join(root, path), { recursive: true });
afterAll(() => rmSync(root, { recursive: true }));

const agent = (found = {}) => ({ folder: "/home/ada/.hermes", hasGateway: false, config: {}, env: {}, ...found });

/** What is printed, and what the inventory makes of it. */
function scan(main, profiles = {}, install = {}) {
  const text = formatEntry(
    entryFor(
      "box",
      { entry: { ssh: "ada@box", platform: "linux-x64" }, notes: [] },
      {
        machine: { platform: "linux-x64", user: "ada", home: "/home/ada" },
        install: {
          method: "pypi",
          version: "0.19.0",
          commit: "",
          branch: "",
          folder: "/venv",
          declined: [],
          ...install,
        },
        definitions: [],
        main: agent(main),
        profiles,
      },
    ),
  );
  writeFileSync(join(root, "inventory/box.yaml"), text);
  return { text, spec: loadInventory(root).hosts[0].spec };
}

const marker = "hunter2";
test.each([
  { where: "a token in .env", env: { TELEGRAM_BOT_TOKEN: marker } },
  { where: "a variable that nobody knows", env: { MY_THING: marker } },
  { where: "a key in the config", config: { model: { api_key: marker } } },
  { where: "a password in a URL", config: { model: { base_url: `https://ada:${marker}@example.net/v1` } } },
  { where: "a token in a URL's path", config: { hook: `https://example.net/${marker}aaaabbbbccccdddd/x` } },
  { where: "an MCP server's variable", config: { mcp_servers: { db: { env: { DSN: marker } } } } },
  { where: "an MCP server's header", config: { mcp_servers: { db: { headers: { "X-Id": marker } } } } },
  { where: "an MCP server's arguments", config: { mcp_servers: { db: { args: ["--token", marker] } } }, left: true },
  { where: "a list of providers", config: { fallback_providers: [{ api_key: marker }] }, left: true },
])("$where is never printed", ({ config = {}, env = {}, left }) => {
  const { text } = scan({ config, env });
  expect(text).not.toContain(marker);
  expect(text).toMatch(left ? /is left out/ : /^# {3}(BOX_\w+): [^]*\{ secret: \{ env: \1 \} \}/m);
});

test("plain settings are kept, and those that Hermes writes or the inventory refuses are left to the host", () => {
  const config = { _config_version: 33, approvals: { mode: "off" }, timezone: "Mars/Olympus" };
  const { spec, text } = scan({ config, env: { API_SERVER_PORT: "9000", DEBUG: "true", UNSET: "" } });
  expect(spec.config).toEqual({ approvals: { mode: "off" } });
  expect(spec.env).toEqual({ API_SERVER_PORT: "9000", DEBUG: "true" });
  expect(text).toContain("config.timezone is left out");
});

test("a profile gains nothing of its host's config, and one that nothing serves stays undeclared", () => {
  const coder = agent({ hasGateway: true, config: { model: { default: "small" } } });
  const config = { model: { default: "large", provider: "custom" }, agent: { max_turns: 7 } };
  const { spec } = scan({ config }, { coder, idle: agent() });
  expect(Object.keys(spec.profiles)).toEqual(["coder"]);
  expect(spec).toMatchObject({ adopt: true, profiles: { coder: { standalone: true } } });
  const owned = JSON.stringify(profileSettings(spec, spec.profiles.coder).config);
  expect(owned).toContain("small");
  expect(owned).not.toMatch(/custom|max_turns/);
});

const pm = { method: "installer", version: "0.22.2", commit: "a".repeat(40), branch: "main" };

test.each([
  { install: {}, options: {} },
  { install: { branch: "release/0.22" }, options: { branch: "release/0.22" } },
  { install: { declined: ["agent-browser"] }, options: { browser: false } },
  { install: { declined: ["cua-driver", "ffmpeg"] }, options: { computerUse: false } },
])("a PM install with $install is pinned with $options", ({ install, options }) => {
  const { branch, browser, computerUse } = scan({}, {}, { ...pm, ...install }).spec.hermes;
  expect({ branch, browser, computerUse }).toEqual(options);
});

test("a profile that the gateway serves unasked is shared, and one that was stopped by hand stays undeclared", () => {
  const profiles = { coder: agent({ isShared: true }), resting: agent({ isShared: true, isMarkedOff: true }) };
  const { spec, text } = scan({ hasGateway: true }, profiles, pm);
  expect(Object.keys(spec.profiles)).toEqual(["coder"]);
  expect(spec.profiles.coder.standalone).toBe(false);
  expect(text).toContain("profile resting is left out");
});

test("any text in the config reads back as it was", () => {
  const awkward = fc.constantFrom("off", "No", "010", "+1", "1e3", "null", "~", "a: b", "# c", "two\nlines\n", "1:30");
  fc.assert(
    fc.property(fc.oneof(awkward, fc.string({ minLength: 1, maxLength: 8 })), (greeting) => {
      expect(scan({ config: { greeting } }).spec.config).toEqual({ greeting });
    }),
    { seed: 1, numRuns: 60 },
  );
});
