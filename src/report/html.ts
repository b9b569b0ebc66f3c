import { createHash } from "node:crypto";
import Handlebars from "handlebars";
import { packageVersion } from "../package.js";
import { templateSource } from "../templates.js";
import { agentsPage } from "./agents-page.js";
import { printable } from "./changes.js";
import { timeText } from "./figures.js";
import {
  byTone,
  entriesOf,
  groupsOf,
  headingOf,
  someOf,
  verdictsOf,
  type Entry,
  type Row,
  type Sheet,
  type Tone,
} from "./sheet.js";

const marks: Record<Tone, string> = { good: "✓", notice: "●", unknown: "?", bad: "✕" };
const usualMeanings: Record<Tone, string> = {
  good: "nothing to report",
  notice: "worth a look",
  unknown: "not seen",
  bad: "needs attention",
};
const lineKinds: Record<string, string> = { "+": "added", "-": "removed", "@": "place" };

/** One file that loads nothing. Its policy lets no script run but its own. */
export function htmlOf(sheet: Sheet, madeAt = new Date()): string {
  const { title, summary, notes, problem } = sheet;
  const meanings = { ...usualMeanings, ...sheet.meanings };
  const rows = sheet.rows.toSorted(byTone);
  const used = rows.flatMap(({ entries }) => entries.flatMap(({ column }) => column ?? []));
  const columns = [...new Set([...sheet.columns, ...used])];
  const shared = groupsOf(sheet).filter(({ hosts }) => hosts.length > 1);
  // A diff that a thousand hosts share is in the file once.
  const sharedDiffs = new Map<string, string>();
  for (const { diff } of shared.flatMap(({ items }) => items)) {
    if (diff && !sharedDiffs.has(diff)) sharedDiffs.set(diff, `diff-${sharedDiffs.size}`);
  }

  const tones = new Set(["good", ...rows.flatMap(({ tone, entries }) => [tone, ...entries.map((one) => one.tone)])]);

  const script = templateSource("report/page.js");
  // Unlike a host's files, a page is escaped throughout, so it is not compiled with them.
  const handlebars = Handlebars.create();
  handlebars.registerPartial("entry", templateSource("report/entry.html.hbs").trim());
  handlebars.registerPartial("agents", templateSource("report/agents.html.hbs"));
  const page = handlebars.compile(templateSource("report/page.html.hbs"))({
    title,
    summary,
    problem,
    notes,
    columns,
    agents: sheet.agents && agentsPage(sheet.agents),
    version: packageVersion,
    madeAt: timeText(madeAt.toISOString()),
    style: templateSource("report/page.css"),
    script,
    scriptHash: createHash("sha256").update(script).digest("base64"),
    verdicts: verdictsOf(rows),
    legend: Object.entries(marks)
      .filter(([tone]) => tones.has(tone))
      .map(([tone, mark]) => ({ tone, mark, meaning: meanings[tone as Tone] })),
    shared: shared.map(({ hosts, items }) => ({
      count: headingOf(hosts),
      some: someOf(hosts, 3),
      hosts: hosts.join(", "),
      first: items[0]!.text.split("\n")[0],
      more: items.length - 1,
      entries: items.map((entry) => ({ ...entry, id: sharedDiffs.get(entry.diff ?? ""), lines: linesOf(entry) })),
    })),
    rows: rows.map((row) => ({
      ...row,
      cells: columns.map((column) => cellOf(row, column, sheet)),
      entries: entriesOf(row).map((entry) => {
        const link = sharedDiffs.get(entry.diff ?? "");
        return { ...entry, link, lines: link ? undefined : linesOf(entry) };
      }),
    })),
  });
  return printable(page).trimEnd();
}

function cellOf({ entries, examined, tone }: Row, column: string, sheet: Sheet): object {
  const everyHostHasIt = sheet.columns.includes(column);
  const own = entries.filter((entry) => entry.column === column).sort(byTone);
  const otherwise = examined ? (everyHostHasIt ? "good" : undefined) : tone === "unknown" ? tone : undefined;
  const shown = own[0]?.tone ?? otherwise;
  if (!shown) return {};
  const count = own.filter((entry) => entry.tone !== "good").length;
  return {
    tone: shown,
    mark: count > 1 ? `${marks[shown]} ${count}` : marks[shown],
    label: `${column}: ${sheet.meanings?.[shown] ?? usualMeanings[shown]}`,
  };
}

function linesOf({ diff }: Entry): { kind?: string; text: string }[] | undefined {
  return diff?.split("\n").map((text) => ({ kind: lineKinds[text[0] ?? ""], text }));
}
