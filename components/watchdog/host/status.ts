import * as z from "zod";
import { shortNameOf, type Target } from "../../../src/converge/declaration.js";
import { gatewaysOf } from "../../../src/converge/gateway/declared.js";
import type { Finding, StatusCheck } from "../../../src/converge/status-check.js";
import { FleetError } from "../../../src/errors.js";
import { parseJson } from "../../../src/json.js";
import { watchdogFiles } from "../render.js";

const topic = "watchdog";
const dayMs = 24 * 60 * 60 * 1000;
const shownDays = 7;

/** A line that `templates/watchdog.sh.hbs` wrote. */
const restartSchema = z.object({
  format: z.literal(1),
  at: z.iso.datetime({ precision: 0 }),
  by: z.enum(["watchdog", "hermes"]),
  silentSeconds: z.int().min(0).optional(),
});

const recordsOf = (target: Target): { service: string; file: string }[] =>
  gatewaysOf(target).map(({ ref: { name } }) => ({
    service: name,
    file: watchdogFiles(shortNameOf(name), target.machine).restarts,
  }));

/** Says when a gateway was last restarted because it hung. */
export const watchdogCheck: StatusCheck = {
  probes: (target) => recordsOf(target).map(({ file }) => ({ file })),

  findings: (target, observed) =>
    recordsOf(target).flatMap(({ service, file }): Finding[] => {
      const record = observed.fileOrProblem(file);
      if (!(record instanceof FleetError)) return judgeRestarts(service, record?.bytes.toString() ?? "", Date.now());
      return [{ topic, level: "unknown", text: `whether ${service} has hung is not known: ${record.problem}` }];
    }),
};

/** A restart is a warning for a day, and is mentioned for a week. */
export function judgeRestarts(service: string, record: string, now: number): Finding[] {
  const restarts = record
    .split("\n")
    .slice(-101)
    .flatMap((line) => parseJson(restartSchema, line) ?? [])
    .filter(({ at }) => now - Date.parse(at) < shownDays * dayMs);
  const last = restarts.at(-1);
  if (!last) return [];
  const why = last.by === "hermes" ? "its event loop was stuck" : `no heartbeat for ${last.silentSeconds ?? "?"}s`;
  const often = restarts.length > 1 ? `; ${restarts.length} times in ${shownDays} days` : "";
  const text = `${service} hung, and was restarted at ${last.at} (${why})${often}`;
  return [{ topic, level: now - Date.parse(last.at) < dayMs ? "warning" : "ok", text }];
}
