import * as z from "zod";
import type { CalendarTime } from "./service.js";

const weekdays = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
export const scheduleForms = 'must be a time such as "03:00", "*:15", "Mon-Fri 03:00", "day 1 03:00" or "every 6h"';

/** Schedules that people write but launchd or systemd cannot express, each with its error. */
const inexpressible: [RegExp, string][] = [
  [/:\d\d:\d\d/, "names seconds, which launchd cannot express; use HH:MM"],
  [/:\d\d ?(z|utc|gmt|[+-]\d.*|[a-z]+\/\S+|[a-z]{2,3}t)$/, "names a time zone, but launchd knows only the host's own"],
  [
    /^(?=.*\bday \d)(?=.*\b(sun|mon|tue|wed|thu|fri|sat))/,
    "names a weekday and a day: launchd would take either, and systemd both",
  ],
];

const range = (length: number, step = 1): number[] => Array.from({ length: length / step }, (_, index) => index * step);

/** The times that a line stands for, or what is wrong with it. */
export function parseSchedule(line: string): CalendarTime[] | string {
  const text = line.trim().toLowerCase().replace(/\s+/g, " ");
  const [, count, unit] = /^every (\d+) ?([mh])$/.exec(text) ?? [];
  if (unit) return parseInterval(Number(count), unit);
  const [, days, hour, minute] = /^(?:(.+) )?(\*|[01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  const dates = minute && parseDays(days);
  if (!dates) return inexpressible.find(([pattern]) => pattern.test(text))?.[1] ?? scheduleForms;
  if (dates.some(({ day = 1 }) => day < 1 || day > 28)) return "must name a day from 1 to 28, which every month has";
  return dates.map((date) => ({ ...date, ...(hour !== "*" && { hour: Number(hour) }), minute: Number(minute) }));
}

/** Expands an interval to times of day: both managers restart an interval at boot, and launchd skips one in sleep. */
function parseInterval(count: number, unit: string): CalendarTime[] | string {
  if (unit === "h" && 24 % count === 0) return range(24, count).map((hour) => ({ hour, minute: 0 }));
  if (unit === "m" && 60 % count === 0 && count >= 5) return range(60, count).map((minute) => ({ minute }));
  return "must divide an hour or a day evenly, and be 5m or more; or list the times";
}

function parseDays(text: string | undefined): Pick<CalendarTime, "day" | "weekday">[] | undefined {
  if (text === undefined) return [{}];
  const [, day] = /^day (\d+)$/.exec(text) ?? [];
  if (day) return [{ day: Number(day) }];
  const spans = text.split(/, ?/).map((span) => span.split(/-|\.\./).map(weekdayOf));
  if (spans.some((span) => span.length > 2 || span.includes(-1))) return undefined;
  return spans.flatMap(([first = 0, last = first]) =>
    range(((last - first + 7) % 7) + 1).map((offset) => ({ weekday: (first + offset) % 7 })),
  );
}

function weekdayOf(name: string): number {
  return weekdays.findIndex((weekday) => name.length >= 3 && weekday.startsWith(name));
}

export const scheduleSchema = z
  .union([z.string(), z.array(z.string()).min(1, "must hold at least one time")], { error: scheduleForms })
  .superRefine((schedule, context) => {
    for (const [index, line] of [schedule].flat().entries()) {
      const message = parseSchedule(line);
      const path = Array.isArray(schedule) ? [index] : [];
      if (typeof message === "string") context.addIssue({ code: "custom", path, message });
    }
  });

export function timesOf(schedule: z.output<typeof scheduleSchema>): CalendarTime[] {
  return [schedule].flat().flatMap((line) => parseSchedule(line) as CalendarTime[]);
}

/** The longest wait between two runs. */
export function longestGapSeconds(times: CalendarTime[]): number {
  // Two months of 31 days contain every gap that weekdays and days of the month can make.
  const minutes = range(times.some(({ day }) => day) ? 62 : 14).flatMap((date) =>
    times
      .filter(({ weekday = date % 7, day = (date % 31) + 1 }) => weekday === date % 7 && day === (date % 31) + 1)
      .flatMap(({ hour, minute }) =>
        (hour === undefined ? range(24) : [hour]).map((h) => (date * 24 + h) * 60 + minute),
      ),
  );
  minutes.sort((a, b) => a - b);
  return 60 * minutes.reduce((longest, minute, index) => Math.max(longest, minute - (minutes[index - 1] ?? minute)), 0);
}
