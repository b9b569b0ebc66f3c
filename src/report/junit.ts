import { agentRows } from "./agents.js";
import { printable } from "./changes.js";
import { caveatsOf, totalsText } from "./figures.js";
import { entriesOf, entryLines, type Row, type Sheet, type Tone } from "./sheet.js";

const outcomes: Partial<Record<Tone, string>> = { bad: "failure", unknown: "error" };

/** One test case for each host or agent. One that could not be checked is an error, which is neither a pass nor a failure. */
export function junitOf({ title, summary, rows, agents, notes, problem }: Sheet): string {
  const cases = [...rows, ...(agents ? agentRows(agents) : [])];
  if (problem) {
    const entries: Row["entries"] = [{ tone: "unknown", text: problem }];
    cases.unshift({ host: title, verdict: summary, tone: "unknown", examined: false, entries });
  }
  const count = (tone: Tone): number => cases.filter((row) => row.tone === tone).length;
  const totals = `name="${attribute(title)}" tests="${cases.length}" failures="${count("bad")}" errors="${count("unknown")}"`;
  const said = [summary, ...notes.flatMap(({ heading, lines }) => [`${heading}:`, ...lines])];
  if (agents) {
    const { tokens, cost } = totalsText(agents.totals);
    said.push(`Total tokens: ${tokens}`, `Total cost: ${cost}`, ...caveatsOf(agents));
  }
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals}>`,
    `  <testsuite ${totals}>`,
    ...cases.map((row) => `    ${caseOf(row, title)}`),
    `    <system-out>${text(said.join("\n"))}</system-out>`,
    "  </testsuite>",
    "</testsuites>",
  ].join("\n");
}

function caseOf(row: Row, suite: string): string {
  const { host, verdict, tone } = row;
  const details = text(entriesOf(row).flatMap(entryLines).join("\n"));
  const outcome = verdict === "away" ? "skipped" : outcomes[tone];
  const inside = outcome
    ? `<${outcome} message="${attribute(verdict)}">${details}</${outcome}>`
    : details && `<system-out>${details}</system-out>`;
  return `<testcase classname="${attribute(suite)}" name="${attribute(host)}">${inside}</testcase>`;
}

const reference = (character: string): string => `&#${character.charCodeAt(0)};`;

/** XML has no way to write control characters, half a surrogate pair, U+FFFE or U+FFFF. */
function text(value: string): string {
  return printable(value)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&]/g, reference);
}

function attribute(value: string): string {
  return text(value).replace(/["\n\t]/g, reference);
}
