import fc from "fast-check";
import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { parseCheckIn } from "../../../components/chorus/host/server.js";
import { box, complaints, load } from "../inventory/project.js";

const uuid = "0b9f6a52-3c1d-4e7a-9f20-5d8c7b6a4e31";
const image = `nousresearch/hermes-agent@sha256:${"0".repeat(64)}`;
const chorus = (more = {}) => ({
  url: "https://chorus.example.com/",
  key: { secret: { env: "KEY" } },
  version: "0.22.2",
  workdir: "~/app",
  ...more,
});
const standalone = (more = {}) => ({ standalone: true, chorus: chorus(), ...more });

function inventoryWith(keys) {
  const all = { hermes: { version: "0.21.5" }, chorus: chorus(), ...keys };
  return box(
    Object.entries(all)
      .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
      .join("\n"),
  );
}

function declared(keys) {
  const inventory = load(inventoryWith(keys));
  return targetIn(inventory, inventory.hosts[0]);
}

const home = "/home/agent/.hermes";

test("it declares what Chorus's guide has a person set, with the key in .env alone", () => {
  const { keys, plugins, release, services } = declared({});
  expect(keys[`${home}/.env`]).toEqual({ CHORUS_URL: "https://chorus.example.com", CHORUS_API_KEY: chorus().key });
  expect(keys[`${home}/config.yaml`]).toMatchObject({
    "plugins.enabled[chorus]": true,
    "plugins.enabled[chorus-mcp]": true,
    "mcp_servers.chorus.url": "https://chorus.example.com/api/mcp",
    "mcp_servers.chorus.headers.Authorization": "Bearer ${CHORUS_API_KEY}",
    "terminal.cwd": "/home/agent/app",
    "security.approval.transport": "chorus",
    "security.approval.transport_fallback": "builtin",
    "approvals.mode": "manual",
  });
  expect(plugins[home]["chorus-mcp"]).toEqual({
    git: "https://github.com/Chorus-AIDLC/Chorus.git",
    tag: "v0.22.2",
    folder: "packages/chorus-hermes/chorus-mcp",
  });
  expect(release.extras).toEqual(["mcp"]);
  expect(Object.values(services).map(({ gateway }) => gateway.channels)).toEqual([["chorus"]]);
});

test("a profile inherits its host's approval mode, but neither its Chorus nor its working folder", () => {
  const config = { approvals: { mode: "smart" }, terminal: { cwd: "/srv" } };
  const { keys } = declared({ chorus: null, config, profiles: { p: standalone() } });
  expect(keys[`${home}/profiles/p/config.yaml`]).toMatchObject({
    "approvals.mode": "smart",
    "terminal.cwd": "/home/agent/app",
  });
  const other = declared({ profiles: { p: {} } }).keys;
  expect([other[`${home}/profiles/p/config.yaml`], other[`${home}/profiles/p/.env`]]).toEqual([{}, {}]);
});

test("approvals can be left to something else", () => {
  const { keys } = declared({ chorus: chorus({ approvals: false }) });
  expect(Object.keys(keys[`${home}/config.yaml`]).join()).not.toContain("approval");
});

test("a parked host keeps its settings, and asks Chorus nothing", () => {
  const target = declared({ parked: true });
  expect([Object.keys(target.plugins[home]).length, target.chorus]).toEqual([2, undefined]);
});

test.each([
  [{ hermes: { version: "0.21.4" } }, "needs Hermes 0.21.5 or later, and this is 0.21.4"],
  [{ hermes: { version: "0.21.5", method: "docker", image } }, "must be inside /home/agent/.hermes"],
  [{ chorus: null, profiles: { p: { chorus: chorus() } } }, "set standalone: true"],
  [{ profiles: { p: standalone() } }, "is used by profile default in the same workdir"],
  [{ env: { GATEWAY_ALLOWED_USERS: "12345" } }, "GATEWAY_ALLOWED_USERS leaves out the agent's owner"],
  [{ gateway: { environment: { CHORUS_ALLOWED_USERS: "ada" } } }, "CHORUS_ALLOWED_USERS leaves out"],
  [{ env: { CHORUS_URL: "https://other.example.com" } }, "follows from chorus"],
  [{ mcpServers: { chorus: { command: "x" } } }, "follows from chorus"],
  [{ config: { terminal: { cwd: "/srv" } } }, "follows from chorus.workdir"],
  [{ config: { plugins: { enabled: ["a"] } } }, "cannot be owned whole"],
  [{ config: { security: { approval: { transport: "other" } } } }, "set chorus.approvals to false"],
  [{ config: { platforms: { chorus: { enabled: false } } } }, "would keep Chorus from connecting"],
  [{ chorus: chorus({ url: "https://chorus.example.com/api/mcp" }) }, "leave out /api/mcp"],
  [{ chorus: chorus({ url: "https://ada:marker@chorus.example.com" }) }, "with no login"],
  [{ chorus: chorus({ version: "latest" }) }, "one exact version"],
  [{ chorus: chorus({ key: "cho_marker" }) }, "secret"],
])("check refuses %j", (keys, words) => {
  const lines = complaints(inventoryWith(keys));
  expect(lines).toEqual([expect.stringContaining(words)]);
  expect(lines.join()).not.toContain("marker");
});

test.each([
  { profiles: { p: standalone({ chorus: chorus({ workdir: "~/other" }) }) } },
  { profiles: { p: standalone({ parked: true }) } },
  { env: { GATEWAY_ALLOWED_USERS: "12345", CHORUS_ALLOWED_USERS: `1, ${uuid}` } },
  { env: { GATEWAY_ALLOWED_USERS: { secret: { env: "USERS" } } } },
  { config: { mcp_servers: { chorus: { headers: { "X-Chorus-Project": uuid } } } } },
])("check accepts %j", (keys) => {
  expect(Object.keys(declared(keys).chorus)).toContain(home);
});

test("the owner is read from a check-in, as JSON or as an event, whatever else it holds", () => {
  const property = fc.property(fc.string({ unit: "binary" }), fc.constantFrom("\n", "\r\n"), (name, newline) => {
    const text = JSON.stringify({ agent: { name, owner: { uuid, name } } });
    const message = JSON.stringify({ id: 1, result: { content: [{ type: "image" }, { type: "text", text }] } });
    const stream = [": hello", "", "event: message", `data: ${message}`, "", ""].join(newline);
    for (const body of [message, stream]) expect(parseCheckIn(body)).toEqual({ agent: { owner: { uuid } } });
    expect(parseCheckIn(name)).toBeUndefined();
  });
  fc.assert(property, { seed: 9, numRuns: 100 });
});
