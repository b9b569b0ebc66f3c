// Reads what `receipts.ts` and the guard append.
import * as z from "zod";
import { parseJson } from "../json.js";

const text = z.string().optional();
const change = z.looseObject({
  kind: z.string(),
  item: z.string(),
  action: z.string(),
  key: text,
  from: text,
  to: text,
});
const line = z.object({
  format: z.literal(1),
  run: z.string(),
  at: z.iso.datetime(),
  outcome: z.string(),
  action: text,
  by: text,
  commit: text,
  committedAt: text,
  toolkit: text,
  scope: text,
  changes: z.array(change).optional(),
  restarts: z.array(z.string()).optional(),
  stops: z.array(z.string()).optional(),
  overrides: z.array(z.string()).optional(),
  profile: text,
  unproved: z
    .array(
      z.object({ profile: z.string(), state: z.enum(["unproved", "no-model", "awaiting-login"]), reason: z.string() }),
    )
    .optional(),
  reason: text,
  problem: text,
});
type Line = z.infer<typeof line>;

/** One run on one host. `at` is when it began. */
export type PastRun = Omit<Line, "format"> & { endedAt?: string };

export function readHistory(receipts: string): { runs: PastRun[]; unreadable: number } {
  // A write that was cut short has no newline, so the next receipt follows it at once; a crash may leave NULs.
  const pieces = receipts.split(/[\n\0]+|(?=\{"format":)/).filter((piece) => piece.trim());
  const lines = pieces.flatMap((piece) => parseJson(line, piece) ?? []);
  const byRun = new Map<string, Line[]>();
  for (const one of lines) byRun.set(one.run, [...(byRun.get(one.run) ?? []), one]);
  return { runs: [...byRun.values()].map(joinLines), unreadable: pieces.length - lines.length };
}

function joinLines(lines: Line[]): PastRun {
  const { format: _, ...whole } = lines.reduce((earlier, later) => ({ ...earlier, ...later }));
  const outcomes = lines.map(({ outcome }) => outcome);
  const ended = whole.outcome !== "started";
  // A failure after the confirmation is only in the clean-up, so the run still counts as confirmed.
  const decisive = ["undone", "confirmed"].find((outcome) => outcomes.includes(outcome)) ?? whole.outcome;
  const outcome = decisive === "undone" ? "rolled back" : ended ? decisive : "unfinished";
  return { ...whole, at: lines[0]!.at, endedAt: ended ? whole.at : undefined, outcome };
}
