import { expect, test } from "vitest";
import { parse } from "yaml";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { confinementOf } from "../../../components/sandbox/confinement.js";
import { isWithin } from "../../../components/spec/fields.js";
import { linux } from "../../support/planning.js";

const base = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
const specOf = (keys: string) => hostSchema.safeParse({ ...base, ...parse(keys) });
const sandboxesOf = (keys: string) => declare(specOf(keys).data!).sandboxes!;

test.each([
  ["sandbox: { write: [work] }", /sandbox/],
  ["sandbox: { write: [~/.hermes-fleet/manifests] }", /would let the agent write .*\.hermes-fleet/],
  ['sandbox: { write: ["/home/agent"] }', /undoes the sandbox/],
  ["sandbox: { write: [/] }", /undoes the sandbox/],
  ["sandbox: { write: [~/.config] }", /\.config\/systemd/],
  ["sandbox: { write: [~/work/../.ssh] }", /sandbox/],
  ["sandbox: { write: [/run/user/1000] }", /undoes the sandbox/],
  ["sandbox: { read: [~/.hermes-fleet/backups] }", /undoes the sandbox/],
  ["backups: { folder: /srv/backups }\nsandbox: { write: [/srv] }", /\/srv\/backups/],
  ['sandbox: { network: ["https://example.com"] }', /sandbox/],
  ["sandbox: {}\nconfig: { terminal: { backend: docker } }", /Docker/],
  ["profiles: { coder: { sandbox: guarded } }", /needs standalone: true/],
  ["platform: darwin-arm64\nsandbox: { network: [example.com] }", /only localhost/],
])("refuses %s", (keys, message) => {
  expect(specOf(keys).error?.message).toMatch(message);
});

const twoProfiles = `
sandbox: {}
profiles:
  ada: { standalone: true, sandbox: { write: [~/work], read: [~/.kube] } }
  bob: { standalone: true, sandbox: guarded }`;

test.each([
  ["bob", "notes.txt", "writable"],
  ["bob", ".ssh/id_ed25519", "readOnly"],
  ["bob", ".ssh/known_hosts", "writable"],
  ["bob", ".hermes-fleet/receipts.jsonl", "readOnly"],
  ["bob", ".zshenv", "readOnly"],
  ["ada", ".hermes/profiles/ada/.env", "writable"],
  ["ada", ".hermes/profiles/bob/.env", "hidden"],
  ["ada", ".hermes/.env", "hidden"],
  ["ada", ".hermes-fleet/backups/one.zip", "hidden"],
  ["ada", ".hermes-fleet/managed/ada/.env", "readOnly"],
  ["ada", ".hermes-fleet/managed/bob/.env", "hidden"],
  ["ada", ".aws/credentials", "hidden"],
  ["ada", ".kube/config", "readOnly"],
  ["ada", "work/file", "writable"],
  ["ada", "notes.txt", "readOnly"],
  ["default", ".hermes/.env", "writable"],
  ["default", ".hermes/profiles/ada/.env", "hidden"],
  ["default", ".kube/config", "hidden"],
])("for %s, ~/%s is %s", (name, file, access) => {
  const confinement = confinementOf(sandboxesOf(twoProfiles)[name]!, linux);
  const matches = (["readOnly", "writable", "hidden"] as const)
    .flatMap((list) => confinement[list].map((path) => ({ list, path })))
    .filter(({ path }) => path === "/" || isWithin(`${linux.home}/${file}`, path))
    .sort((a, b) => b.path.length - a.path.length);
  expect(matches[0]?.list ?? "writable").toBe(access);
});

test.each([
  ["config: { model: { provider: custom, base_url: 'http://localhost:8080/v1' } }", "127.0.0.1:8080"],
  ["env: { OPENROUTER_API_KEY: { secret: { env: KEY } } }", "openrouter.ai:443"],
  ["env: { TELEGRAM_BOT_TOKEN: { secret: { env: BOT } } }", "api.telegram.org:443"],
  ["mcpServers: { search: { url: 'https://mcp.example.net:8443/mcp' } }", "mcp.example.net:8443"],
])("with %s, a limited network has %s", (keys, host) => {
  const { network } = sandboxesOf(`${keys}\nsandbox: { network: [example.com] }`).default!;
  expect(network!.hosts).toEqual([host, "example.com:443", "example.com:80"].sort());
});
