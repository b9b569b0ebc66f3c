// What `stop` and `rollback` leave on a host, so that no apply undoes them. It covers every scope of the account.
import * as z from "zod";
import { parseJson } from "../json.js";
import type { Machine } from "./declaration.js";
import { layoutOf, type Layout } from "./layout.js";
import type { Observed, Probe } from "./observe.js";
import type { Write } from "./plan.js";

const holdSchema = z.object({
  action: z.enum(["stop", "rollback"]),
  profile: z.string().optional(),
  by: z.string(),
  at: z.string(),
  reason: z.string().optional(),
});
const fileSchema = z.object({ format: z.literal(1), holds: z.array(holdSchema).min(1) });

export type Hold = z.infer<typeof holdSchema>;

export const holdProbe = (layout: Layout): Probe => ({ file: layout.hold });

export function readHolds(layout: Layout, observed: Observed): Hold[] {
  const file = observed.fileOrProblem(layout.hold);
  if (!file) return [];
  const found = file instanceof Error ? undefined : parseJson(fileSchema, file.bytes.toString());
  if (found) return found.holds;
  // Someone meant the host to be left alone, and the safest reading is that all of it was stopped.
  const reason = `${layout.hold} is damaged, or from a newer hermes-fleet`;
  return [{ action: "stop", by: "someone", at: "an unknown time", reason }];
}

/** Whether `stop` was run for the whole host, and not just for one profile. */
export const isHostStopped = (machine: Machine, observed: Observed): boolean =>
  readHolds(layoutOf(machine), observed).some(({ action, profile }) => action === "stop" && !profile);

/** The reason that `retire` gives. `stop` may be given it too, but leaves the manifest. */
export const retiredReason = "retired";

export function holdWrite(layout: Layout, holds: Hold[]): Write {
  return { path: layout.hold, content: holds.length > 0 ? `${JSON.stringify({ format: 1, holds })}\n` : undefined };
}

/** Such as "stopped by ada@desk at 2026-03-01T03:00:00Z: it is looping". */
export function describeHolds(holds: Hold[]): string | undefined {
  const described = holds.map(({ action, profile, by, at, reason }) => {
    const what = `${profile ? `profile ${profile} ` : ""}${action === "stop" ? "stopped" : "rolled back"}`;
    return `${what} by ${by} at ${at}${reason ? `: ${reason}` : ""}`;
  });
  return described.join("; ").replace(/\s+/g, " ") || undefined;
}
