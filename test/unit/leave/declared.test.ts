import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { question } from "../../../src/cli/commands/retire.js";
import { lastSeen } from "../../../src/operations/host-status.js";

const host = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };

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
