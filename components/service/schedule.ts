import * as z from "zod";

/** A time by the host's own clock. A field that is left out matches every value. */
export interface CalendarTime {
  minute: number;
  hour?: number;
  /** 0 is Sunday. Never together with `day`: launchd would take either, and systemd both. */
  weekday?: number;
  day?: number;
}

/** When a timer fires, in the terms that launchd and systemd share. */
export type Schedule = { everySeconds: number } | { at: CalendarTime[] };

const calendarTime = z
  .strictObject({
    minute: z.int().min(0).max(59).describe("The minute, from 0 to 59."),
    hour: z.int().min(0).max(23).optional().describe("The hour by the host's clock. By default, every hour."),
    weekday: z.int().min(0).max(6).optional().describe("The day of the week, where 0 is Sunday. Not with `day`."),
    day: z.int().min(1).max(31).optional().describe("The day of the month. Not with `weekday`."),
  })
  .refine(({ weekday, day }) => weekday === undefined || day === undefined, "takes weekday or day, not both");

export const scheduleSchema = z.union([
  z.strictObject({ everySeconds: z.int().min(1).describe("The seconds from one run to the next.") }),
  z.strictObject({ at: z.array(calendarTime).min(1).describe("The times at which it runs.") }),
]);
