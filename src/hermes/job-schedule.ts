/** A recurring schedule as Hermes stores it. */
export type JobSchedule = { kind: "interval"; minutes: number } | { kind: "cron"; expr: string };

const minutesPer: Record<string, number> = { m: 1, h: 60, d: 1440 };

/** Minute, hour, day, month and weekday. Only numbers, because Hermes 0.19 accepts no names of days or months. */
const ranges = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 7],
] as const;

/** Accepts only schedules that recur on every release. Hermes 0.19 runs a bare `30m` once and then deletes the job. */
export function parseJobSchedule(text: string): JobSchedule | undefined {
  const [, count, unit] = /^every +([1-9]\d{0,5}) *([mhd])$/.exec(text.trim().toLowerCase()) ?? [];
  if (count && unit) return { kind: "interval", minutes: Number(count) * minutesPer[unit]! };
  const fields = text.trim().split(/\s+/);
  const isCron =
    fields.length === ranges.length &&
    ranges.every((range, index) => fields[index]!.split(",").every((part) => isWithin(part, range)));
  return isCron ? { kind: "cron", expr: fields.join(" ") } : undefined;
}

function isWithin(part: string, [least, most]: readonly [number, number]): boolean {
  const match = /^(?:\*|(\d+)(?:-(\d+))?)(?:\/[1-9]\d*)?$/.exec(part);
  if (!match) return false;
  const from = Number(match[1] ?? least);
  const to = Number(match[2] ?? from);
  return least <= from && from <= to && to <= most;
}
