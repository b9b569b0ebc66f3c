import * as z from "zod";

const minutes = z.int().min(0).max(1440).optional();
const onOrOff = z.literal([0, 1]).optional();

export const pmsetSchema = z
  .strictObject({
    sleep: minutes.describe("Idle minutes before the Mac sleeps; 0 is never."),
    disksleep: minutes.describe("Idle minutes before the disks spin down; 0 is never."),
    displaysleep: minutes.describe("Idle minutes before the display sleeps; 0 is never."),
    autorestart: onOrOff.describe("Start again after a power cut. Laptops lack it."),
    autorestartatconnect: onOrOff.describe("From macOS 26: start whenever power returns, even if it was off."),
    womp: onOrOff.describe("Wake for network access."),
    powernap: onOrOff.describe("Wake now and then for background work (Power Nap)."),
    standby: onOrOff.describe("Hibernate after a long sleep."),
    tcpkeepalive: onOrOff.describe("Keep network connections open during sleep."),
    ttyskeepawake: onOrOff.describe("Stay awake while a terminal session, such as an SSH login, is active."),
    disablesleep: onOrOff.describe("Never sleep, even with the lid shut or on battery."),
  })
  .describe("A Mac's power settings on mains power. They need `admin`, and are restored when no longer declared.");

export type PmsetSettings = z.infer<typeof pmsetSchema>;
export type PmsetKey = keyof PmsetSettings;

export const showSettings = "pmset -g custom && pmset -g | sed -n /SleepDisabled/p";

/** The settings on mains power. A key that this model lacks is absent. */
export function parseSettings(output: string): Partial<Record<string, number>> {
  const mains = /^AC Power:\n((?: .*\n?)*)/m.exec(output)?.[1] ?? "";
  const rows = [...mains.matchAll(/^ ([a-z]+) +(\d+)\b/gm)].map(([, key, value]) => [key!, Number(value)] as const);
  return { ...Object.fromEntries(rows), disablesleep: Number(/^ SleepDisabled\s+(\d+)/m.exec(output)?.[1] ?? 0) };
}
