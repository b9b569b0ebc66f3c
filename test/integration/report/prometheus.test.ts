// The metrics and the shipped rules, judged by the real promtool.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { printable } from "../../../src/report/changes.js";
import { monitorDrift, monitorStatus } from "../../../src/report/monitoring.js";
import { prometheusOf } from "../../../src/report/prometheus.js";
import { agentOf, hostOf } from "../../support/agents.js";
import { checkout } from "../../support/project.js";

const rules = join(checkout, "prometheus/alerts.yml");
const minute = 60_000;

function promtool(args, input?) {
  const { status, stdout, stderr, error } = spawnSync("promtool", args, { input, encoding: "utf8" });
  expect(status, `${error ?? ""}${stdout}${stderr}`).toBe(0);
}

/** As the command prints them, at this many minutes past 1970, where promtool's clock starts. */
const printed = (command, samples, at = 180) =>
  `${printable(prometheusOf({ command, selection: "", exitCode: 0 }, samples, at * minute))}\n`;
const status = (fields, at?) => printed("status", monitorStatus([hostOf("box", fields)], []).samples, at);
const drift = (verdict, at?) =>
  printed("drift", monitorDrift([{ host: "box", status: verdict, changes: [] }], []).samples, at);
const agent = (fields) => ({ agents: [agentOf("box/coder", fields)] });
const job = (fields) =>
  agent({ jobs: [{ name: "news", declared: true, lastRunAt: "2026-12-01T00:00:00Z", ...fields }] });
const stopped = {
  status: "stopped",
  gateways: [{ service: "gateway", state: "stopped" }],
  ...agent({ health: "stopped" }),
};

const failingOn = (...topics) => ({
  ...agent({
    health: "failing",
    jobs: [{ name: "news", declared: true, state: topics.includes("job") ? "late" : "ok" }],
  }),
  findings: topics.map((topic) => ({ topic, profile: "coder", level: "failing" })),
});

const situations = [
  { when: "all is well", metrics: status(job({ state: "ok" })) + drift("clean"), fires: [] },
  { when: "a laptop is away", metrics: status({ status: "away", gateways: [] }) + drift("away"), fires: [] },
  {
    when: "a host is parked",
    metrics: status({ status: "parked", gateways: [], ...agent({ health: "parked" }) }),
    fires: [],
  },
  { when: "a job from chat failed", metrics: status(job({ state: "failed", declared: false })), fires: [] },
  { when: "a gateway restarts", metrics: status(stopped), minutes: 3, at: 4, fires: [] },
  { when: "a gateway is stopped", metrics: status(stopped), fires: ["HermesGatewayDown"] },
  { when: "an agent fails", metrics: status(failingOn("turn")), fires: ["HermesAgentFailing"] },
  { when: "a job is late", metrics: status(failingOn("job")), fires: ["HermesJobFailing"] },
  { when: "both do", metrics: status(failingOn("job", "turn")), fires: ["HermesAgentFailing", "HermesJobFailing"] },
  {
    when: "a disk is full",
    metrics: status({ findings: [{ topic: "disk", level: "failing" }] }),
    fires: ["HermesCheckFailing"],
  },
  { when: "a host is off", metrics: status({ status: "unreachable", gateways: [] }), fires: ["HermesHostNotChecked"] },
  { when: "a host has drifted", metrics: status({}) + drift("drifted"), fires: ["HermesHostDrifted"] },
  { when: "the inventory is broken", metrics: printed("status", undefined), fires: ["HermesFleetRunFailed"] },
  { when: "status no longer runs", metrics: status({}, 100), fires: ["HermesFleetStatusStale"] },
  { when: "drift no longer runs", metrics: status({}) + drift("clean", -60), fires: ["HermesFleetDriftStale"] },
  {
    when: "both commands crash, and print nothing",
    metrics: status({}) + drift("clean"),
    minutes: 100,
    fires: ["HermesFleetStatusStale", "HermesFleetDriftStale"],
  },
];

test("each situation fires its own alerts and no others, and every rule has one", () => {
  const tests = situations.map(({ when, metrics, minutes = 180, at = 180, fires }) => ({
    name: when,
    interval: "1m",
    input_series: [...metrics.matchAll(/^(\w.*) (\S+)$/gm)].map(([, series, value]) => ({
      series,
      values: `${value}+0x${minutes}`,
    })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: `${at}m`,
        exp_samples: fires.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  }));
  const folder = mkdtempSync(join(tmpdir(), "fleet-rules-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "tests.yml"), stringify({ rule_files: [rules], evaluation_interval: "5m", tests }));
  promtool(["check", "rules", rules]);
  promtool(["test", "rules", join(folder, "tests.yml")]);

  const shipped = parse(readFileSync(rules, "utf8")).groups[0].rules.map(({ alert }) => alert);
  expect(new Set(situations.flatMap(({ fires }) => fires))).toEqual(new Set(shipped));
});

test("any text in a label is valid, and adds no series", () => {
  const pieces = fc.constantFrom(
    '"',
    "\\",
    "\n",
    "\r",
    "\0",
    "\u202e",
    "\ud800",
    "😀",
    "} 1",
    "x".repeat(199),
    "# ",
    ",a=",
  );
  const texts = fc
    .sample(fc.array(pieces, { maxLength: 6 }), { seed: 20_261_231, numRuns: 200 })
    .map((parts) => parts.join(""));
  const hosts = texts.map((name, index) =>
    hostOf(`box${index}`, { release: `v${name}`, ...job({ name, state: "ok" }) }),
  );
  const metrics = printed("status", monitorStatus(hosts, []).samples);
  promtool(["check", "metrics"], metrics);
  promtool(["check", "metrics"], drift("drifted"));
  const plain = texts.map((_, index) => hostOf(`box${index}`, job({ state: "ok" })));
  expect(metrics.split("\n")).toHaveLength(printed("status", monitorStatus(plain, []).samples).split("\n").length);
  expect(status(job({ name: 'a"\\\n\u001b', state: "ok" }))).toContain(String.raw`job_name="a\"\\\n\\u001b"} 0`);
});

test("two findings on one topic make one series, with the worse value", () => {
  const findings = ["failing", "ok"].map((level) => ({ topic: "disk", level }));
  expect(status({ findings }).match(/^hermes_fleet_check_failing.*/gm)).toEqual([
    'hermes_fleet_check_failing{command="status",host="box",topic="disk"} 1',
  ]);
});
