import { expect, test } from "vitest";
import { parseSettings } from "../../../components/keep-awake/host/pmset-settings.js";
import { judgeReboot, type BootFacts } from "../../../components/keep-awake/host/reboot.js";
import { box, complaints, defaults, load } from "../inventory/project.js";

const ready: BootFacts = { fileVault: false, autoLoginUser: "ada", autorestart: 1 };

test.each<[string, Partial<BootFacts>, string | undefined, string, RegExp]>([
  ["its user logs in automatically", {}, "ada", "ok", /comes back/],
  ["its jobs are daemons", { autoLoginUser: "" }, undefined, "ok", /comes back/],
  ["someone else logs in automatically", { autoLoginUser: "bob" }, "ada", "warning", /no automatic login for ada/],
  ["FileVault is on, even for daemons", { fileVault: true }, undefined, "warning", /FileVault/],
  ["it is a laptop", { autorestart: "absent" }, "ada", "warning", /has no autorestart/],
  [
    "all is wrong",
    { fileVault: true, autoLoginUser: "", autorestart: 0 },
    "ada",
    "warning",
    /autorestart.*FileVault.*login/,
  ],
  ["fdesetup is silent", { fileVault: undefined }, "ada", "unknown", /FileVault's state could not be read/],
  ["pmset is silent", { autorestart: undefined }, "ada", "unknown", /autorestart could not be read/],
])("whether a Mac comes back when %s", (_when, facts, desktopUser, level, text) => {
  expect(judgeReboot({ ...ready, ...facts }, desktopUser)).toMatchObject({ level, text: expect.stringMatching(text) });
});

const mains =
  "AC Power:\n Sleep On Power Button 1\n hibernatefile        /var/vm/sleepimage\n sleep                0\n";
const battery = "Battery Power:\n sleep                1\n womp                 0\n";

test.each([mains + battery, battery + mains])(
  "only the settings for mains power are read, in either order",
  (blocks) => {
    expect(parseSettings(`${blocks} SleepDisabled\t\t1\n`)).toEqual({ sleep: 0, disablesleep: 1 });
  },
);

const mac = (keys: string): string => box(`platform: darwin-arm64\n${keys}`);

test.each(["off", "on-ac", "22:00-06:30"])("keepAwake: %s needs no quotes", (when) => {
  expect(load(mac(`keepAwake: ${when}`)).hosts[0]?.spec.keepAwake).toBe(when);
});

test.each([
  [mac("domain: system"), /domain: .*set admin/],
  [mac("pmset: { sleep: 0 }"), /pmset: .*set admin/],
  [mac("admin: ops@box\npmset: { autorestat: 1 }"), /autorestart/],
  [mac("keepAwake: true"), /keepAwake: .*must be always, while-running, on-ac, off, or daily hours/],
  [mac("keepAwake: 8:00-25:00"), /keepAwake: .*such as 08:00-18:30/],
  [mac("keepAwake: 08:00-08:00"), /keepAwake: .*same time/],
  [mac("gateway: { launchd: { UserName: root } }"), /UserName: is set by hermes-fleet/],
  [box("keepDisplayAwake: true"), /keepDisplayAwake: .*Mac/],
  [box("pmset: { sleep: 0 }"), /pmset: .*Mac/],
  [box("gateway: { launchd: { Nice: 1 } }"), /launchd: .*Mac/],
])("check refuses bad input %#", (inventory, message) => {
  expect(complaints(inventory).join("\n")).toMatch(message);
});

test("a Linux host ignores the Mac keys that it inherits, and keeps keepAwake", () => {
  const group = "groups: { all: { domain: system, keepAwake: always, keepDisplayAwake: true, pmset: { sleep: 0 } } }";
  const [host] = load(`${defaults}${group}\nhosts: { box: { ssh: box, groups: [all] } }`).hosts;
  expect(host?.spec).toMatchObject({ domain: "gui", keepAwake: "always", keepDisplayAwake: false });
  expect(host?.spec.pmset).toEqual({});
});
