// The list of agents as a table, which every format but JSON is made from.
import type { AgentHealth, JobStatus } from "../../components/agents/agent-status.js";
import type { Agent, AgentList } from "../operations/agents.js";
import type { Status } from "../operations/status/status.js";
import { plural, tally } from "../text.js";
import { printable } from "./changes.js";
import { caveatsOf, totalsText, usageText } from "./figures.js";
import { notesText, type Note, type Row, type Sheet, type Tone } from "./sheet.js";
import { isExamined } from "./status.js";

export const healthTones: Record<AgentHealth, Tone> = {
  serving: "good",
  failing: "bad",
  stopped: "bad",
  unknown: "unknown",
  "no-model": "notice",
  "awaiting-login": "notice",
  parked: "notice",
};

const headings = {
  host: "Host",
  profile: "Profile",
  release: "Release",
  model: "Model",
  channels: "Channels",
  api: "API",
  health: "Health",
  active: "Last activity",
  jobs: "Jobs",
  tokens: "Tokens",
  cost: "Est. cost",
};
type Cells = Record<keyof typeof headings, string>;
const columns = Object.keys(headings) as (keyof Cells)[];
/** The last columns are figures, which are aligned right. */
export const firstFigure = columns.indexOf("tokens");
const longestCell = 80;

export const nameOf = ({ host, profile }: Agent): string => `${host}/${profile}`;

export function isFailing({ state }: JobStatus): boolean {
  return state === "failed" || state === "late";
}

export function cellsOf(agent: Agent, now: string): Cells {
  const { host, profile, release, model, channels, api, health, jobs, usage, lastActivityAt } = agent;
  const nothing = isExamined(agent.hostStatus) ? "-" : "?";
  const failing = jobs.filter(isFailing).map(({ state }) => state);
  return {
    host,
    profile,
    release: release?.split(" ")[0] ?? nothing,
    model: model ?? nothing,
    channels:
      channels.map(({ name, state }) => (state === "connected" ? name : `${name} (${state})`)).join(", ") || nothing,
    api: api ?? nothing,
    health,
    active: lastActivityAt ? ageText(lastActivityAt, now) : usage ? "none" : "unknown",
    jobs: failing.length > 0 ? `${jobs.length} (${tally(failing)})` : `${jobs.length || nothing}`,
    ...usageText(usage),
  };
}

export function ageText(then: string, now: string): string {
  const minutes = Math.floor((Date.parse(now) - Date.parse(then)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

/** The headings, a line for each agent, and the totals. No cell has a line break. */
export function tableOf({ agents, totals, until }: AgentList): string[][] {
  const lines: Partial<Cells>[] = [
    headings,
    ...agents.map((agent) => cellsOf(agent, until)),
    { host: "Total", ...totalsText(totals) },
  ];
  return lines.map((cells) =>
    columns.map((column) => {
      const text = printable(cells[column] ?? "").replace(/\s+/g, " ");
      return text.length > longestCell ? `${text.slice(0, longestCell)}...` : text;
    }),
  );
}

/** Why an agent is not serving, and why its figures are unknown. */
export function remarksOn({ reasons, usageProblem }: Agent): string[] {
  return [...reasons, ...(usageProblem ? [`usage is unknown: ${usageProblem}`] : [])];
}

export function agentsSummary({ agents }: AgentList): string {
  if (agents.length === 0) return "no agents";
  return `${plural(agents.length, "agent")}; ${tally(agents.map(({ health }) => health))}`;
}

export function agentsSheet(list: AgentList, unread: Pick<Status, "host" | "status" | "problem">[]): Sheet {
  const lines = unread.flatMap(({ host, status, problem }) => `${host} is ${status}: ${problem}`.split("\n"));
  const notes = lines.length > 0 ? [{ heading: "Hosts that were not read", lines }] : [];
  return { title: "hermes-fleet agents", summary: agentsSummary(list), columns: [], rows: [], notes, agents: list };
}

/** For the formats whose table has no room for them. */
export function remarksNote({ agents }: AgentList): Note[] {
  const lines = agents
    .filter(({ hostStatus }) => isExamined(hostStatus))
    .flatMap((agent) => remarksOn(agent).map((remark) => `${nameOf(agent)}: ${remark.replaceAll("\n", " ")}`));
  return lines.length > 0 ? [{ heading: "Remarks", lines }] : [];
}

export function agentsText(list: AgentList, notes: Note[]): string {
  const table = tableOf(list);
  const widths = columns.map((_, index) => Math.max(...table.map((cells) => cells[index]!.length)));
  const pad = (cell: string, index: number): string =>
    index < firstFigure ? cell.padEnd(widths[index]!) : cell.padStart(widths[index]!);
  const lines = table.map((cells) => cells.map(pad).join("  "));
  return [...lines, "", ...notesText([...remarksNote(list), ...notes]), ...caveatsOf(list), agentsSummary(list)].join(
    "\n",
  );
}

/** Each agent as a test case. */
export function agentRows({ agents, until }: AgentList): Row[] {
  return agents.map((agent) => {
    const cells = cellsOf(agent, until);
    const tone = healthTones[agent.health];
    const facts = columns.map((column) => `${headings[column]}: ${cells[column]}`);
    return {
      host: nameOf(agent),
      verdict: agent.hostStatus === "away" ? "away" : agent.health,
      tone: agent.hostStatus === "away" ? "notice" : tone,
      examined: isExamined(agent.hostStatus),
      entries: [...remarksOn(agent), ...facts].map((text) => ({ tone, text })),
    };
  });
}
