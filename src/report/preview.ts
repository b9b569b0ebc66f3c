import type { Change } from "../converge/change.js";
import type { HostResult } from "../events.js";
import { editOf, isOwnFile, type Homes } from "../operations/review/host-edits.js";
import { tally } from "../text.js";
import { restartLine } from "./changes.js";
import { columnOf, usualColumns } from "./columns.js";
import { consequence, entryOfEdit, ownFilesEntry } from "./review.js";
import type { Entry, Row, Sheet, Tone } from "./sheet.js";

const verdicts: Record<HostResult["status"], [verdict: string, tone: Tone]> = {
  unchanged: ["unchanged", "good"],
  changed: ["to change", "notice"],
  removed: ["to remove", "notice"],
  released: ["released", "notice"],
  away: ["away", "notice"],
  held: ["held", "notice"],
  skipped: ["skipped", "unknown"],
  unreachable: ["unreachable", "unknown"],
  failed: ["refused", "bad"],
};

interface Context {
  /** What the engine said that no host explains. */
  errors: string[];
  homes: Map<string, Homes>;
  verbose?: boolean;
}

export function previewSheet(hosts: HostResult[], { errors, homes, verbose }: Context): Sheet {
  const rows = hosts.map((result): Row => {
    const { host, status, changes, notes, problem } = result;
    const [verdict, tone] = verdicts[status];
    const isUsual = status === "changed" || status === "unchanged";
    const restart = restartLine(result);
    const entries = [
      ...changeEntries(changes, homes.get(host), verbose),
      ...(restart ? [consequence(restart)] : []),
      ...(isUsual ? [] : [consequence(problem ? `${verdict}: ${problem}` : verdict, tone)]),
      ...notes.map((note) => consequence(`note: ${note}`)),
    ];
    return { host, verdict, tone, examined: isUsual, entries };
  });
  return {
    title: "hermes-fleet preview",
    summary: tally(rows.map(({ verdict }) => verdict)),
    columns: usualColumns,
    meanings: { good: "no difference", notice: "changes" },
    rows,
    notes: errors.length > 0 ? [{ heading: "Errors", lines: errors.flatMap((error) => error.split("\n")) }] : [],
  };
}

export function changeEntries(changes: Change[], homes?: Homes, verbose = false): Entry[] {
  const shown = changes.filter((change) => verbose || !isOwnFile(change));
  const entries = shown.map((change): Entry => {
    const { setting, cause, kind } = change;
    const remarks = [
      ...(setting && kind !== "sandbox" ? [`from ${setting}`] : []),
      ...(cause === "edited" ? ["changed on the host"] : []),
    ];
    const entry = { ...entryOfEdit(editOf(change, homes), ...remarks), column: columnOf(change) };
    return isOwnFile(change) ? { ...entry, rank: "last" } : entry;
  });
  return [...entries, ...ownFilesEntry(changes.length - shown.length)];
}
