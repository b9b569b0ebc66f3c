import { expect, test } from "vitest";
import { judge } from "../../../src/converge/gateway/health.js";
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
  expect(judge([], status, report, [7], ["coder"])).toMatchObject(health);
});
