import { expect, test } from "vitest";
import { judge, type Report } from "../../../src/converge/gateway/health.js";
import type { ServiceStatus } from "../../../src/converge/managers/manager.js";

const status: ServiceStatus = { state: "running", enabled: true, stale: false, overrides: [], pid: 7, restarts: 0 };

test.each([
  [["default", "coder"], { state: "serving" }],
  [["default"], { state: "disconnected", reason: "profile coder is not served" }],
])("a shared gateway that reports %j", (served_profiles, health) => {
  const report = {
    pid: 7,
    gateway_state: "running",
    updated_at: "2030-01-01T00:00:00Z",
    platforms: {},
    served_profiles,
  };
  expect(judge([], status, report, [7], { profiles: ["coder"] })).toMatchObject(health);
});

const updated_at = "2030-01-01T00:00:00Z";
const connected = { state: "connected", updated_at };
const fatal = { state: "fatal", error_message: "token rejected", updated_at };

test.each([
  {
    when: "it is degraded by a declared channel",
    channels: ["api_server", "telegram"],
    report: { gateway_state: "degraded", platforms: { api_server: connected, telegram: fatal } },
    health: { state: "disconnected", reason: "telegram is fatal: token rejected", hopeless: true },
  },
  {
    when: "it is degraded by a channel that is not declared",
    channels: ["api_server"],
    report: { gateway_state: "degraded", platforms: { api_server: connected, telegram: fatal } },
    health: { state: "serving" },
  },
  {
    when: "its watchdog says degraded",
    channels: ["api_server"],
    report: { gateway_state: "degraded", exit_reason: "loop stalled", platforms: { api_server: connected } },
    health: { state: "starting", reason: "loop stalled" },
  },
  {
    when: "a profile's channel never reports that it has connected",
    channels: ["coder:slack", "coder:sms"],
    report: { platforms: { "coder:sms": { updated_at } } },
    health: { state: "serving" },
  },
  {
    when: "such a channel reports a failure",
    channels: ["coder:slack"],
    report: { platforms: { "coder:slack": fatal } },
    health: { state: "disconnected", hopeless: true },
  },
  {
    when: "channels that do report have not",
    channels: ["slack", "coder:telegram"],
    report: { platforms: { telegram: connected } },
    health: { state: "disconnected", reason: "slack is not started; coder:telegram is not started" },
  },
  {
    when: "the API server has stayed off",
    channels: ["api_server"],
    report: { platforms: {} },
    health: { reason: "api_server is not started: it needs an API_SERVER_KEY of 16 characters or more" },
  },
])("a gateway's health when $when", ({ channels, report, health }) => {
  const whole = { pid: 7, gateway_state: "running", updated_at, ...report } as Report;
  expect(judge(channels, status, whole, [7])).toMatchObject(health);
});
