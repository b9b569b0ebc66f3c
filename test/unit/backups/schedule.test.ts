import { expect, test } from "vitest";
import { longestGapSeconds, parseSchedule, timesOf } from "../../../components/service/schedule-text.js";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { judgeBackups } from "../../../components/backups/host/status.js";

const hour = 3600;

test.each([
  ["03:00", [{ hour: 3, minute: 0 }]],
  [" 3:05 ", [{ hour: 3, minute: 5 }]],
  ["*:15", [{ minute: 15 }]],
  ["Sunday 23:59", [{ weekday: 0, hour: 23, minute: 59 }]],
  ["mon, Thu 01:00", [1, 4].map((weekday) => ({ weekday, hour: 1, minute: 0 }))],
  ["Fri-Mon 01:00", [5, 6, 0, 1].map((weekday) => ({ weekday, hour: 1, minute: 0 }))],
  ["day 28 04:30", [{ day: 28, hour: 4, minute: 30 }]],
  ["every 8h", [0, 8, 16].map((hour) => ({ hour, minute: 0 }))],
  ["every 30m", [{ minute: 0 }, { minute: 30 }]],
])("reads %j", (line, times) => {
  expect(parseSchedule(line)).toEqual(times);
});

test.each([
  [{ schedule: "03:00:30" }, "names seconds"],
  [{ schedule: "03:00 UTC" }, "time zone"],
  [{ schedule: ["03:00", "03:00 Europe/Oslo"] }, "time zone"],
  [{ schedule: "Mon day 1 03:00" }, "a weekday and a day"],
  [{ schedule: "day 31 03:00" }, "1 to 28"],
  [{ schedule: "every 7h" }, "evenly"],
  [{ schedule: "every 0h" }, "evenly"],
  [{ schedule: "0 3 * * *" }, "must be a time such as"],
  [{ schedule: "24:00" }, "must be a time such as"],
  [{ schedule: 300 }, "must be a time such as"],
  [{ keep: 0 }, "1 or more"],
  [{ folder: "~/.hermes/archives" }, "outside the Hermes home"],
  [{ exclude: ["~/.hermes/logs"] }, "within the Hermes home"],
  [{ ship: ["restic", "backup"] }, "{archive}"],
  [{ recipients: ["ssh-ed25519 AAAA"] }, "age public key"],
])("refuses %j", (backups, message) => {
  const host = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" }, backups };
  expect(hostSchema.safeParse(host).error?.issues.map((issue) => issue.message)).toEqual([
    expect.stringContaining(message),
  ]);
});

test.each([
  ["03:00", 24],
  [["03:00", "09:00"], 18],
  ["*:15", 1],
  ["Mon-Fri 03:00", 72],
  ["Sat 03:00", 168],
  ["day 15 03:00", 31 * 24],
])("the longest wait of %j is %d hours", (schedule, hours) => {
  expect(longestGapSeconds(timesOf(schedule))).toBe(hours * hour);
});

const now = 1000 * hour;
const ago = (hours: number) => now - hours * hour;
const failed = { problem: "the disk is full" };

test.each([
  { when: "the timer is new", history: { installedAt: ago(2) }, level: "ok", text: "no good backup yet" },
  { when: "it has never fired", history: { installedAt: ago(40) }, level: "failing", text: "overdue" },
  {
    when: "its first run failed",
    history: { installedAt: ago(2), run: failed },
    level: "failing",
    text: "disk is full",
  },
  { when: "last night's is good", history: { lastGoodAt: ago(9) }, level: "ok", text: "9 hours ago" },
  { when: "one run failed", history: { lastGoodAt: ago(25), run: failed }, level: "warning", text: "disk is full" },
  {
    when: "it was reinstalled",
    history: { installedAt: ago(1), lastGoodAt: ago(96) },
    level: "failing",
    text: "4 days",
  },
])("status is $level when $when", ({ history, level, text }) => {
  expect(judgeBackups({ overdueSeconds: 31 * hour }, { now, ...history })).toEqual([
    { topic: "backup", level, text: expect.stringContaining(text) },
  ]);
});

test("shipping that has stopped fails status, however fresh the archives are", () => {
  const history = { now, lastGoodAt: ago(1), shipment: { workedAt: ago(50), problem: "rclone exited with 7" } };
  const findings = judgeBackups({ overdueSeconds: 31 * hour, ship: ["rclone"] }, history);
  expect(findings.map(({ level }) => level)).toEqual(["ok", "failing"]);
});

test.each([
  ["is right", 0, -3600, "ok", "last good backup 60 minutes ago"],
  ["was ahead when it took the backup", 0, 9e6, "failing", "dated in the future"],
  ["has been set back", -3 * 86_400, -3 * 86_400, "failing", "last good backup 3 days ago"],
  ["has been ahead all along", 9e6, 9e6 - 60, "ok", "ahead of this machine's"],
])("when the host's clock %s", (_, clock, takenAt, level, text) => {
  const ourNow = 2e9;
  const history = { ourNow, now: ourNow + clock, lastGoodAt: ourNow + takenAt };
  expect(judgeBackups({ overdueSeconds: 86_400 }, history)).toMatchObject([
    { level, text: expect.stringContaining(text) },
  ]);
});

test("paths can be excluded with no timer", () => {
  const backups = { schedule: "never", exclude: ["workspace/"] };
  const host = { ssh: "agent@box", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" }, backups };
  const declared = declare(hostSchema.parse(host));
  expect([declared.backups.exclude, declared.backups.timer]).toEqual([["workspace"], undefined]);
  expect(Object.keys(declared.services)).toEqual(["hermes-fleet-gateway.service"]);
});
