import { expect, test } from "vitest";
import { widens } from "../../../src/operations/review/widening.js";

const none = undefined;

test.each([
  ["config.approvals.mode", "manual", "smart", true],
  ["config.approvals.mode", "manual", none, true],
  ["config.approvals.mode", none, "off", true],
  ["config.approvals.mode", "off", "manual", false],
  ["config.approvals.cron_mode", "deny", "approve", true],
  ["config.approvals.timeout", 5, 60, false],
  ["config.approvals.deny", ["a", "b"], ["a"], true],
  ["config.approvals.deny", ["a"], ["a", "b"], false],
  ["config.command_allowlist", none, ["rm"], true],
  ["config.toolsets", ["web"], none, true],
  ["config.toolsets", none, ["web"], false],
  ["config.terminal.backend", "docker", none, true],
  ["config.model.default", "a", "b", false],
  ["env.TELEGRAM_ALLOWED_USERS", "1", "1, 2", true],
  ["env.TELEGRAM_ALLOWED_USERS", "1,2", "2", false],
  ["env.DISCORD_ALLOWED_CHANNELS", "1", none, true],
  ["env.GATEWAY_ALLOW_ALL_USERS", none, "true", true],
  ["env.GATEWAY_ALLOW_ALL_USERS", "true", "false", false],
  ["env.TELEGRAM_BOT_TOKEN", none, { secret: { env: "A" } }, true],
  ["env.API_SERVER_HOST", none, "0.0.0.0", true],
  ["env.API_SERVER_HOST", "0.0.0.0", "127.0.0.1", false],
  ["mcpServers.notes", none, { command: "notes" }, true],
  ["mcpServers.notes", { command: "notes" }, none, false],
  ["sandbox", none, "off", true],
  ["sandbox", { write: [] }, none, true],
  ["sandbox", "off", "guarded", false],
  ["sandbox.write", [], ["~/work"], true],
  ["sandbox.network", ["a"], none, true],
  ["exclusive", ["skills"], none, true],
  ["policy.open-bot", none, "ignore", true],
])("%s from %j to %j: %s", (key, before, after, expected) => {
  expect(widens(key.split("."), before, after)).toBe(expected);
});
