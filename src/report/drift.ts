import type { Change } from "../converge/change.js";
import type { Drift } from "../operations/drift.js";
import { hostBlock, tally } from "../text.js";
import { changeLines } from "./changes.js";
import { columnOf, usualColumns } from "./columns.js";
import { entryLines, type Entry, type Row, type Sheet } from "./sheet.js";

const tones = {
  clean: "good",
  drifted: "bad",
  held: "bad",
  away: "notice",
  unreachable: "unknown",
  unchecked: "unknown",
} as const;

export function driftSheet(hosts: Drift[]): Sheet {
  return {
    title: "hermes-fleet drift",
    summary: tally(hosts.map(({ status }) => status)),
    columns: usualColumns,
    meanings: { good: "no difference", notice: "not applied yet", bad: "changed on the host" },
    rows: hosts.map(rowOf),
    notes: [],
  };
}

export function driftText({ rows, summary }: Sheet): string {
  const blocks = rows.map(({ host, verdict, entries }) => hostBlock(host, verdict, entries.flatMap(entryLines)));
  return [...blocks, summary].join("\n");
}

function rowOf({ host, status, changes, notes, problem }: Drift): Row {
  const tone = tones[status];
  return {
    host,
    verdict: status === "unchecked" ? "could not check" : status,
    tone,
    examined: tone !== "unknown" && status !== "away",
    entries: [
      ...changes.map(entryOf),
      ...(problem ? [{ tone, text: problem } as const] : []),
      ...notes.map((note): Entry => ({ tone: "notice", text: `note: ${note}` })),
    ],
  };
}

function entryOf(change: Change): Entry {
  const { cause, profile, diff } = change;
  const parts = [changeLines(change)[0], cause === "pending" && "(not applied yet)", profile && `[profile ${profile}]`];
  return {
    column: columnOf(change),
    tone: cause === "edited" ? "bad" : "notice",
    text: parts.filter(Boolean).join("  "),
    diff,
  };
}
