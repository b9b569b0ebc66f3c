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
    minute: z.int().min(0).max(59),
    hour: z.int().min(0).max(23).optional(),
    weekday: z.int().min(0).max(6).optional(),
    day: z.int().min(1).max(31).optional(),
  })
  .refine(({ weekday, day }) => weekday === undefined || day === undefined, "takes weekday or day, not both");

export const scheduleSchema = z.union([
  z.strictObject({ everySeconds: z.int().min(1) }),
  z.strictObject({ at: z.array(calendarTime).min(1) }),
]);
