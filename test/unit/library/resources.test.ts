// Outputs and `host`, with Pulumi's mocks in place of the engine.
import * as pulumi from "@pulumi/pulumi";
import { describe, expect, test } from "vitest";
import * as fleet from "../../../components/index.js";

const inputsByName = new Map<string, Record<string, unknown>>();
await pulumi.runtime.setMocks({
  newResource: ({ name, inputs }) => (inputsByName.set(name, inputs), { id: name, state: inputs }),
  call: () => ({}),
});

const valueOf = (input) => new Promise((resolve) => pulumi.output(input).apply(resolve));
const pick = (resource, keys) => valueOf(Object.fromEntries(keys.map((key) => [key, resource[key]])));

const linux = { ssh: "agent@box1", platform: "linux-x64" } as const;
const mac = { ssh: "ada@studio", platform: "darwin-arm64" } as const;
const hermes = { version: "0.19.0", method: "pypi" } as const;
const key = pulumi.secret("a key of some length");
const sha256 = "a".repeat(64);
const command = ["/bin/relay"];

describe("outputs", () => {
  test.each([
    {
      type: "HermesHost",
      args: { ...linux, hermes, env: { API_SERVER_KEY: key }, profiles: { coder: { standalone: true } } },
      outputs: {
        version: "0.19.0",
        hermesHome: "/home/agent/.hermes",
        command: "/home/agent/.local/bin/hermes",
        service: "hermes-fleet-gateway.service",
        apiUrl: "http://127.0.0.1:8642/v1",
        services: ["hermes-fleet-gateway.service", "hermes-fleet-gateway-coder.service"],
      },
    },
    {
      type: "HermesHost",
      args: { ...mac, hermes: { ...hermes, home: "~/agent" } },
      outputs: { hermesHome: "/Users/ada/agent", service: "ai.hermes.fleet.gateway", apiUrl: undefined },
    },
    {
      type: "HermesHost",
      args: { ...linux, hermes, parked: true, env: { API_SERVER_KEY: key } },
      outputs: { service: undefined, apiUrl: undefined, services: [] },
    },
    {
      type: "Profile",
      args: { ...linux, hermes: { version: "0.19.0" }, env: { API_SERVER_KEY: key, API_SERVER_PORT: "8650" } },
      outputs: {
        folder: "/home/agent/.hermes/profiles/one",
        service: "hermes-fleet-gateway-one.service",
        apiUrl: "http://127.0.0.1:8650/v1",
      },
    },
    {
      type: "SystemdUnit",
      args: { ...linux, command, schedule: "03:00" },
      outputs: {
        unit: "hermes-fleet-one.service",
        timer: "hermes-fleet-one.timer",
        path: "/home/agent/.config/systemd/user/hermes-fleet-one.service",
      },
    },
    {
      type: "LaunchAgent",
      args: { ...mac, command },
      outputs: { label: "ai.hermes.fleet.one", path: "/Users/ada/Library/LaunchAgents/ai.hermes.fleet.one.plist" },
    },
    { type: "Backup", args: linux, outputs: { folder: "/home/agent/.hermes-fleet/backups/one" } },
    { type: "Backup", args: { ...linux, folder: "~/kept" }, outputs: { folder: "/home/agent/kept" } },
    {
      type: "Files",
      args: { ...linux, files: { "~/motd": { content: "hi" } } },
      outputs: { paths: { "~/motd": "/home/agent/motd" } },
    },
    {
      type: "LocalModel",
      args: { ...linux, port: 9000, model: { url: "/models/a.gguf", sha256 }, llamaCpp: { tag: "b9222", sha256 } },
      outputs: { apiUrl: "http://127.0.0.1:9000/v1", settings: { base_url: "http://127.0.0.1:9000/v1" } },
    },
    { type: "TccIdentity", args: { ...mac, admin: "ops@box" }, outputs: { identity: "Hermes Fleet Signing" } },
    {
      type: "DesktopApp",
      args: { ...mac, arm64: { url: "/Hermes.zip", sha256 } },
      outputs: { path: "/Users/ada/Applications/Hermes.app" },
    },
  ])("of a $type (%#)", async ({ type, args, outputs }) => {
    expect(await pick(new fleet[type]("one", args), Object.keys(outputs))).toMatchObject(outputs);
  });

  test.each([
    [{ API_SERVER_HOST: "0.0.0.0" }, "http://127.0.0.1:8642/v1"],
    [{ API_SERVER_HOST: "fd00::1" }, "http://[fd00::1]:8642/v1"],
    [{ API_SERVER_HOST: { secret: { env: "ADDRESS" } } }, undefined],
    [{ API_SERVER_PORT: { secret: { env: "PORT" } } }, undefined],
  ])("apiUrl with %j is %s", async (env, url) => {
    const { apiUrl } = new fleet.HermesHost("api", { ...linux, hermes, env: { API_SERVER_KEY: key, ...env } });
    expect(await valueOf(apiUrl)).toBe(url);
  });

  test("make their users depend on the resource", async () => {
    const unit = new fleet.SystemdUnit("relay", { ...linux, command });
    expect([...(await pulumi.getAllResources(unit.path))].includes(unit)).toBe(true);
  });

  test("are secret only if the declaration is", async () => {
    const { hermesHome } = new fleet.HermesHost("plain", { ...linux, hermes, env: { KEY: key } });
    const { unit } = new fleet.SystemdUnit("sealed", { ...linux, command, name: pulumi.secret("hidden") });
    expect(await Promise.all([hermesHome, unit].map(pulumi.isSecret))).toEqual([false, true]);
  });
});

describe("host", () => {
  const account = { ...mac, admin: "ops@studio", home: "/Volumes/ada", sshConfig: "ssh/config" };
  const release = { version: "0.21.5", home: "~/agent" };
  const installEnv = { INDEX_TOKEN: key };
  const box = new fleet.HermesHost("box", {
    ...account,
    domain: "system",
    hermes: { ...hermes, ...release, installEnv },
  });
  const later = new fleet.HermesHost("later", { ...account, hermes: pulumi.output({ ...hermes, ...release }) });
  const coder = new fleet.Profile("coder", { host: box });
  const chorus = { url: "https://chorus.example.com", key, version: "0.22.2", workdir: "~/app" };

  async function inputsOf(type, name, args) {
    await valueOf(new fleet[type](name, args).urn);
    return inputsByName.get(name);
  }

  test.each([
    { type: "LaunchAgent", host: box, own: { command }, taken: { domain: "system" } },
    { type: "LaunchAgent", host: box, own: { command, domain: "gui", admin: "root@studio" }, taken: {} },
    { type: "Backup", host: box, own: {}, taken: { domain: "system", hermesHome: "~/agent" } },
    { type: "Profile", host: box, own: {}, taken: { domain: "system", hermes: release } },
    { type: "Profile", host: later, own: {}, taken: { hermes: release } },
    { type: "Preloop", host: box, own: { token: key }, taken: { hermes: { home: "~/agent", installEnv } } },
    {
      type: "Preloop",
      host: box,
      own: { token: key, hermes: { installEnv: {} } },
      taken: { hermes: { home: "~/agent" } },
    },
    { type: "Chorus", host: coder, own: chorus, taken: { hermes: release, profile: "coder" } },
  ])("gives a $type the inputs that repeating the arguments would (%#)", async ({ type, host, own, taken }) => {
    const repeated = await inputsOf(type, "two", { ...account, ...own, ...taken });
    expect(repeated).toHaveProperty("declared");
    expect(await inputsOf(type, "two", { host, ...own })).toEqual(repeated);
  });

  test.each([
    [{ host: box, ssh: "ada@other" }, "relay: host already names the account; remove ssh."],
    [{ host: "studio" }, "relay: host takes a resource of hermes-fleet"],
  ])("is refused when misused (%#)", (args, message) => {
    expect(() => new fleet.LaunchAgent("relay", { command, ...args } as never)).toThrow(message);
  });
});

test.each([
  ["Installer", { ...linux, create: "true", env: { API_TOKEN: "a1".repeat(12) } }, "a credential"],
  ["Backup", { ...mac, folder: "~/archives", domain: "system" }, "only root can install"],
  ["Profile", { ...mac, hermes: { version: "0.19.0" }, domain: "system" }, "only root can install"],
])("a %s is refused for what the inventory would be", (type, args, message) => {
  expect(fleet[type].schema.safeParse({ name: "one", ...args }).error?.message).toContain(message);
});
