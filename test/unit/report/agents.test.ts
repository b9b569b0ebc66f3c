import { expect, test } from "vitest";
import { parseSince } from "../../../src/cli/since.js";
import { agentsText } from "../../../src/report/agents.js";
import { totalsText } from "../../../src/report/figures.js";
import { agentOf, listOf, now, usageOf } from "../../support/agents.js";

const [priced, unpriced, idle] = [usageOf([1e6], 2.5), usageOf([3000]), usageOf([])];

test.each([
  { when: "all are priced", usages: [priced, priced, idle], tokens: "2,000,000", cost: "$5.00", json: 5 },
  { when: "none was used", usages: [idle], tokens: "0", cost: "$0.00", json: 0 },
  { when: "it is less than a cent", usages: [usageOf([10], 1)], tokens: "10", cost: "under $0.01", json: 0.00001 },
  { when: "one has no price", usages: [priced, unpriced], tokens: "1,003,000", cost: "at least $2.50", json: null },
  { when: "only an idle one is priced", usages: [idle, unpriced], tokens: "3,000", cost: "unknown", json: null },
  { when: "one is unknown", usages: [priced, null], tokens: "at least 1,000,000", cost: "at least $2.50", json: null },
  { when: "only an idle one is known", usages: [idle, null], tokens: "unknown", cost: "unknown", json: null },
  { when: "all are unknown", usages: [null], tokens: "unknown", cost: "unknown", json: undefined },
  {
    when: "one is approximate",
    usages: [{ ...priced, isApproximate: true }],
    tokens: "~1,000,000",
    cost: "~$2.50",
    json: 2.5,
  },
])("the total is $tokens and $cost when $when", ({ usages, tokens, cost, json }) => {
  const { totals } = listOf(usages.map((usage, index) => agentOf(`box/p${index}`, { usage })));
  expect([totalsText(totals), totals.usage?.estimatedCostUsd]).toEqual([{ tokens, cost }, json]);
});

test("a host's text cannot add a row to the table", () => {
  const text = "x\nbox9  default\u001b[2J";
  const lines = agentsText(listOf([agentOf("box/default", { model: text, reasons: [text] })]), []).split("\n");
  expect(lines.slice(0, 3).map((line) => line.split(" ")[0])).toEqual(["Host", "box", "Total"]);
  expect(lines.filter((line) => line.startsWith("box9"))).toEqual([]);
});

test.each([
  ["90m", "2026-12-18T13:50:00.000Z"],
  ["7d", "2026-12-11T15:20:00.000Z"],
  ["2w", "2026-12-04T15:20:00.000Z"],
  ["2026-12-01", "2026-12-01T00:00:00.000Z"],
  ["2026-12-01T09:00+02:00", "2026-12-01T07:00:00.000Z"],
])("--since %s is %s", (text, time) => expect(parseSince(text, now).toISOString()).toBe(time));

test.each([
  "",
  "7",
  "0d",
  "-1d",
  "1.5d",
  "99999w",
  "2026-02-30",
  "2026-13-01",
  "2027-01-01",
  "2026-12-01T09:00",
  "May",
])("--since %j is refused", (text) => expect(() => parseSince(text, now)).toThrow("give an age"));
