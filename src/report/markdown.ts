import type { AgentList } from "../operations/agents.js";
import { plural } from "../text.js";
import { firstFigure, remarksNote, tableOf } from "./agents.js";
import { printable } from "./changes.js";
import { caveatsOf } from "./figures.js";
import { groupsOf, headingOf, someOf, type Entry, type Group, type Sheet } from "./sheet.js";

/** GitHub refuses a comment of over 65,536 characters. This leaves room for a workflow's own lines. */
const mostBytes = 60_000;
const mostBytesPerBlock = 8_000;
const longestLine = 300;
/** Groups beyond this many lines are folded, so that a comment opens at about one screen. */
const openLines = 24;

/** A pull request comment. Whatever came from a host or an inventory stands in code, where it is only text. */
export function markdownOf(sheet: Sheet): string {
  const { title, summary, agents, problem } = sheet;
  const notes = [...(agents ? remarksNote(agents) : []), ...sheet.notes];
  const opening = [`### ${title}`, span(summary, "**"), ...(problem ? [fenced(problem.split("\n"))] : [])];
  const closing = notes.map(({ heading, lines }) => `**${heading}**\n${fenced(lines, "", 12)}`);
  if (agents) opening.push(...agentsTable(agents));

  const groups = groupsOf(sheet);
  const open: string[] = [];
  const folded: string[] = [];
  let bytes = Buffer.byteLength([...opening, ...closing].join("\n\n"));
  let lines = 0;
  for (const group of groups) {
    const block = blockOf(group);
    bytes += Buffer.byteLength(block) + 2;
    if (bytes > mostBytes) break;
    lines += block.split("\n").length;
    (lines <= openLines ? open : folded).push(block);
  }
  const left = groups.length - open.length - folded.length;
  const label = `${plural(folded.length, open.length > 0 ? "more group" : "group")} of hosts`;
  return [
    ...opening,
    ...open,
    ...(folded.length > 0 ? [`<details><summary>${label}</summary>`, ...folded, "</details>"] : []),
    ...(left > 0 ? [`${plural(left, "more group")} did not fit here. \`--format html\` has everything.`] : []),
    ...closing,
  ].join("\n\n");
}

function agentsTable(list: AgentList): string[] {
  const [headings, ...rest] = tableOf(list);
  const lineOf = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  // A table is split at each bar before its code is read.
  const lines = rest.map((cells) => lineOf(cells.map((cell) => cell && code(cell).replaceAll("|", "\\|"))));
  const totals = lines.pop()!;
  let bytes = 0;
  const shown = lines.filter((line) => (bytes += Buffer.byteLength(line) + 1) <= mostBytes - 2 * mostBytesPerBlock);
  const rule = headings!.map((_, index) => (index < firstFigure ? "---" : "--:"));
  const left = lines.length - shown.length;
  return [
    [lineOf(headings!), lineOf(rule), ...shown, totals].join("\n"),
    ...(left > 0 ? [`${plural(left, "more agent")} did not fit here. \`--format html\` has everything.`] : []),
    caveatsOf(list).join(" "),
  ];
}

function blockOf({ hosts, items }: Group<Entry>): string {
  const names = someOf(hosts.map(code));
  const lines = items.flatMap(({ text, diff }) => [...text.split("\n"), ...(diff?.split("\n") ?? [])]);
  return `${hosts.length === 1 ? names : `**${headingOf(hosts)}:** ${names}`}\n${fenced(lines, "diff")}`;
}

/** Our own words are emphasised. Anything else, such as a branch's name, is code. */
function span(text: string, mark: string): string {
  return /^[a-z0-9][a-z0-9 ,;-]*[a-z0-9]$/i.test(text) ? `${mark}${text}${mark}` : code(text);
}

function code(text: string): string {
  const line = clipped(text.replaceAll("\n", " "));
  const ticks = ticksAround(line, 1);
  const pad = line.includes("`") || line === "" ? " " : "";
  return ticks + pad + line + pad + ticks;
}

function fenced(lines: string[], language = "", mostLines = Infinity): string {
  const kept: string[] = [];
  let bytes = 0;
  for (const line of lines) {
    const text = clipped(line);
    bytes += Buffer.byteLength(text) + 1;
    if (bytes > mostBytesPerBlock || kept.length >= mostLines) break;
    kept.push(text);
  }
  if (kept.length < lines.length) kept.push(`... and ${plural(lines.length - kept.length, "more line")}`);
  const body = kept.join("\n");
  const fence = ticksAround(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

function clipped(line: string): string {
  const text = printable(line);
  return text.length > longestLine ? `${text.slice(0, longestLine)}...` : text;
}

/** More backticks than the text has in a row, so that it cannot close them. */
function ticksAround(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}
