import { expect, test } from "vitest";
import { targetIn } from "../../../components/declare.js";
import { judgeRestarts } from "../../../components/watchdog/host/status.js";
import { transitionsOf } from "../../../src/converge/transitions.js";
import { box, complaints, load } from "../inventory/project.js";

const folder = "/home/agent/.hermes-fleet/watchdog";

function render(keys: string) {
  const inventory = load(box(keys));
  const { files = {}, services = {} } = targetIn(inventory, inventory.hosts[0]!);
  return { services, scripts: Object.entries(files).filter(([path]) => path.startsWith(folder)) };
}

test("each gateway has a watchdog for its own home, and restarts when only that one changes", () => {
  const { scripts, services } = render("profiles: { coder: { standalone: true } }");
  expect(scripts.map(([path, { values }]) => [path, values.home, values.limitSeconds])).toEqual([
    [`${folder}/watch-gateway`, "/home/agent/.hermes", 180],
    [`${folder}/watch-gateway-coder`, "/home/agent/.hermes/profiles/coder", 180],
  ]);
  expect(transitionsOf(services, services, [`${folder}/watch-gateway`])).toEqual([
    { name: "hermes-fleet-gateway.service", action: "restart" },
  ]);
});

test("0s leaves it out, and the restart that follows ends the one that runs", () => {
  const { scripts, services } = render("gateway: { hungAfter: 0s }");
  expect([scripts, services["hermes-fleet-gateway.service"]!.definition.includes("ExecStartPost")]).toEqual([
    [],
    false,
  ]);
  expect(transitionsOf(services, services, [`${folder}/watch-gateway`])).toHaveLength(1);
});

test.each([
  ["89s", "must be 90s or more"],
  ["soon", "must be a length of time"],
])("a limit of %s is refused", (limit, problem) => {
  expect(complaints(box(`gateway: { hungAfter: ${limit} }`)).join("\n")).toContain(problem);
});

const line = (day: string, more = {}) =>
  JSON.stringify({ format: 1, at: `2026-03-${day}T04:00:00Z`, by: "watchdog", silentSeconds: 180, ...more });
const restarted = (day: string) => `g hung, and was restarted at 2026-03-${day}T04:00:00Z (no heartbeat for 180s)`;

test.each([
  { when: "none", lines: [], says: [] },
  { when: "one today", lines: [line("20")], says: [["warning", restarted("20")]] },
  { when: "one this week", lines: [line("15")], says: [["ok", restarted("15")]] },
  { when: "one long ago", lines: [line("01")], says: [] },
  {
    when: "several",
    lines: [line("01"), line("15"), line("20")],
    says: [["warning", `${restarted("20")}; 2 times in 7 days`]],
  },
  {
    when: "damaged lines",
    lines: [line("20"), line("20", { at: "\x1b[2J" }), line("20", { format: 2 }), "{"],
    says: [["warning", restarted("20")]],
  },
])("status on a record with $when", ({ lines, says }) => {
  const findings = judgeRestarts("g", lines.join("\n"), Date.parse("2026-03-20T12:00:00Z"));
  expect(findings.map(({ level, text }) => [level, text])).toEqual(says);
});
