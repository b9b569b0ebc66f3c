import { FleetError } from "../errors.js";

export const usualPeriod = "7d";

const minutesPer = { m: 1, h: 60, d: 1440, w: 10_080 };
const longestDays = 3650;

/** The start of a period: an age such as `7d`, a day in UTC, or a time with its zone. */
export function parseSince(text: string, now = new Date()): Date {
  const since = startOf(text, now.getTime());
  const days = (now.getTime() - since) / 86_400_000;
  if (days > 0 && days <= longestDays) return new Date(since);
  throw new FleetError(
    `--since ${text} is not a time within the last ${longestDays} days.`,
    "give an age such as 90m, 24h, 7d or 4w, a day such as 2026-12-01, or a time such as 2026-12-01T09:00Z.",
  );
}

function startOf(text: string, now: number): number {
  const [, count, unit] = /^(\d+)([mhdw])$/.exec(text) ?? [];
  if (unit) return now - Number(count) * minutesPer[unit as keyof typeof minutesPer] * 60_000;
  const [, day] = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/.exec(text) ?? [];
  // `Date` takes 30 February for a day in March.
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : NaN;
}
