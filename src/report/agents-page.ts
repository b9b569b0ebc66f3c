// What `templates/report/agents.html.hbs` shows.
import type { JobStatus } from "../../components/agents/agent-status.js";
import { addUsage, type Day } from "../../components/agents/usage.js";
import type { Agent, AgentList } from "../operations/agents.js";
import { ageText, cellsOf, healthTones, isFailing } from "./agents.js";
import { caveatsOf, costText, countText, timeText, totalsText } from "./figures.js";
import { byTone, verdictsOf, type Entry, type Tone } from "./sheet.js";

const dayMs = 86_400_000;
const mostBars = 31;
const mostLabels = 8;
const dayLabel = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** The first and last date of one bar. */
type Span = [from: string, to: string];

export function agentsPage(list: AgentList): object {
  const { totals, until } = list;
  const spans = spansOf(list);
  const rows = list.agents.map((agent) => ({
    ...cellsOf(agent, until),
    verdict: agent.health,
    tone: healthTones[agent.health],
    jobsTone: agent.jobs.map((job) => ({ tone: jobTone(job) })).sort(byTone)[0]?.tone,
    bars: agent.usage && barsOf(agent.usage.days, spans),
    entries: entriesOf(agent, until),
  }));
  return {
    ...totalsText(totals),
    serving: rows.filter(({ verdict }) => verdict === "serving").length,
    count: rows.length,
    bars: totals.usage && barsOf(totals.usage.days, spans),
    barsAre:
      spans[0]![0] === spans[0]![1]
        ? "day"
        : `${(Date.parse(spans[0]![1]) - Date.parse(spans[0]![0])) / dayMs + 1} days`,
    verdicts: verdictsOf(rows.toSorted(byTone)),
    rows: rows.toSorted(byTone),
    caveats: caveatsOf(list),
  };
}

/** A bar for each day, or for several days where there would be too many. */
function spansOf({ since, until }: AgentList): Span[] {
  const [first, last] = [Math.floor(Date.parse(since) / dayMs), Math.floor(Date.parse(until) / dayMs)];
  const days = last - first + 1;
  const width = Math.ceil(days / mostBars);
  const dateOf = (index: number): string => new Date((first + index) * dayMs).toISOString().slice(0, 10);
  return Array.from({ length: Math.ceil(days / width) }, (_, bar) => [
    dateOf(bar * width),
    dateOf((bar + 1) * width - 1),
  ]);
}

function barsOf(days: Day[], spans: Span[]): object[] {
  const sums = spans.map(([from, to]) =>
    addUsage([{ isApproximate: false, days: days.filter(({ date }) => date >= from && date <= to) }]),
  );
  const highest = Math.max(1, ...sums.map(({ tokens }) => tokens.total));
  const labelEvery = Math.ceil(spans.length / mostLabels);
  return sums.map((sum, index) => {
    const [from, to] = spans[index]!;
    const { total } = sum.tokens;
    return {
      height: Math.ceil((100 * total) / highest),
      title: `${from === to ? from : `${from} to ${to}`}: ${countText(total)} tokens, cost ${costText(sum)}`,
      label: index % labelEvery === 0 ? dayLabel.format(new Date(from)) : "",
      amount: total > 0 && labelEvery === 1 ? compact.format(total) : "",
    };
  });
}

function jobTone(job: JobStatus): Tone {
  if (isFailing(job)) return job.declared ? "bad" : "notice";
  return job.state === "unknown" ? "unknown" : "good";
}

function jobText({ name, declared, state, lastRunAt, nextRunAt, error }: JobStatus, now: string): string {
  const facts = [
    state,
    lastRunAt && `last run ${ageText(lastRunAt, now)}`,
    nextRunAt && `next ${timeText(nextRunAt)}`,
    !declared && "not in the inventory",
  ];
  return `${name}: ${facts.filter(Boolean).join(", ")}${error ? `\n${error}` : ""}`;
}

function entriesOf(agent: Agent, now: string): Entry[] {
  const { release, api, health, reasons, channels, jobs, mcpServers, usage, usageProblem } = agent;
  const entry = (column: string, text: string, tone: Tone = "good"): Entry => ({ column, text, tone });
  const channelTones: Partial<Record<string, Tone>> = { connected: "good", unknown: "unknown" };
  const serverTones = { ok: "good", failed: "bad", unknown: "unknown" } as const;
  const entries = [
    ...reasons.map((reason) => entry("Health", reason, health === "serving" ? "notice" : healthTones[health])),
    ...jobs.map((job) => entry("Job", jobText(job, now), jobTone(job))),
    ...channels.map(({ name, state }) => entry("Channel", `${name}: ${state}`, channelTones[state] ?? "bad")),
    ...mcpServers.map(({ name, state, error }) =>
      entry("MCP server", `${name}: ${state}${error ? `\n${error}` : ""}`, serverTones[state]),
    ),
  ];
  if (api) entries.push(entry("API", api));
  if (release) entries.push(entry("Hermes", release));
  if (!usage) return [...entries, entry("Usage", `unknown: ${usageProblem}`, "unknown")];
  const { input, output, cacheRead, cacheWrite } = usage.tokens;
  const parts = { calls: usage.calls, input, output, "cache read": cacheRead, "cache write": cacheWrite };
  const counts = Object.entries(parts).map(([what, count]) => `${countText(count)} ${what}`);
  return [...entries, entry("Usage", counts.join(", "))];
}
