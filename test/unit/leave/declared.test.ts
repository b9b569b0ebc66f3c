import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { question } from "../../../src/cli/commands/retire.js";
import { lastSeen } from "../../../src/operations/host-status.js";

const host = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
const home = "/home/agent/.hermes";
const secret = { secret: { env: "SOURCE" } };
const routed = { config: { model: { provider: "openrouter" } }, env: { OPENROUTER_API_KEY: secret } };

test.each([
  ["the provider's variable", routed, { [home]: ["OPENROUTER_API_KEY"] }],
  ["a key with no provider named", { env: { ANTHROPIC_API_KEY: secret } }, { [home]: ["ANTHROPIC_API_KEY"] }],
  ["a key in the config", { config: { model: { api_key: secret } } }, { [home]: ["model.api_key"] }],
  [
    "a variable that the config names",
    { config: { model: { api_key: "${PROXY}" } }, env: { PROXY: secret } },
    { [home]: ["PROXY"] },
  ],
  ["a profile's own key", { profiles: { coder: routed } }, { [`${home}/profiles/coder`]: ["OPENROUTER_API_KEY"] }],
  ["not another provider's key", { ...routed, env: { OPENAI_API_KEY: secret } }, undefined],
  ["not a tool's or a server's key", { env: { FIRECRAWL_API_KEY: secret, API_SERVER_KEY: secret } }, undefined],
  ["not in a parked profile", { profiles: { coder: { ...routed, parked: true } } }, undefined],
  ["not on a parked host", { ...routed, parked: true }, undefined],
  ["not when the operator opts out", { ...routed, rollout: { proveKeys: false } }, undefined],
])("a turn proves: %s", (_, keys, expected) => {
  expect(declare(hostSchema.parse({ ...host, ...keys })).keyProof?.keys).toEqual(expected);
});

test("a laptop cannot be a canary", () => {
  const { error } = hostSchema.safeParse({ ...host, canary: true, mayBeAway: true });
  expect(error?.issues).toMatchObject([{ path: ["canary"], message: expect.stringContaining("mayBeAway") }]);
});

test.each([
  ["2026-03-01T00:00:59Z", "less than a minute"],
  ["2026-03-01T01:59:00Z", "1 hour"],
  ["2026-03-15T09:00:00Z", "14 days"],
])("at %s, a laptop has been gone for %s", (now, gone) => {
  expect(lastSeen("2026-03-01T00:00:00Z", Date.parse(now))).toBe(`last seen ${gone} ago (2026-03-01T00:00:00Z)`);
});

test("the question before an erasure names what is deleted without being fetched", () => {
  const target = { name: "box", login: host, ...declare(hostSchema.parse(host)) };
  expect(question(target, "/copies", true)).toMatch(/deletes \/home\/agent\/.hermes .*Not fetched.*logs.*node_modules/);
  expect(question(target, "/copies", false)).not.toContain("deletes");
});
