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
