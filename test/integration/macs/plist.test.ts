import fc from "fast-check";
import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { hostSchema } from "../../../components/host-spec.js";
import { renderLaunchAgent } from "../../../components/launch-agent/render.js";
import type { Items } from "../../../src/converge/declaration.js";
import type { Service } from "../../../src/converge/in-service.js";
import { jobOf } from "../../../src/converge/managers/launchd/job.js";
import { awkwardLine, awkwardName } from "../../support/awkward.js";
import { askPython } from "../formats/python.js";

const machine = { platform: "darwin-arm64", user: "ada", home: "/Users/ada" } as const;
const relay: Service = { name: "relay", description: "", command: ["/bin/x"], workingDirectory: "/", environment: {} };

function plistsOf(...all: Items[]): Record<string, unknown>[] {
  const definitions = all.flatMap(({ services = {} }) => Object.values(services).map(({ definition }) => definition));
  return askPython(new URL("plist_oracle.py", import.meta.url), definitions);
}

const host = (keys: object): Items =>
  declare(
    hostSchema.parse({
      ssh: "ada@mac",
      platform: "darwin-arm64",
      hermes: { version: "0.19.0", method: "pypi" },
      ...keys,
    }),
  );

test("the gateway's agent is supervised as Hermes's own is, under our label", () => {
  const [plist] = plistsOf(host({}));
  expect(plist).toEqual({
    Label: "ai.hermes.fleet.gateway",
    ProgramArguments: ["/usr/bin/osascript", "-l", "JavaScript", "-e", expect.any(String)],
    RunAtLoad: true,
    KeepAlive: { SuccessfulExit: false },
    ThrottleInterval: 30,
    ExitTimeOut: 60,
    SoftResourceLimits: { NumberOfFiles: 4096 },
    WorkingDirectory: "/Users/ada/.hermes",
    StandardOutPath: "/Users/ada/.hermes-fleet/logs/gateway.log",
    StandardErrorPath: "/Users/ada/.hermes-fleet/logs/gateway.log",
    EnvironmentVariables: expect.objectContaining({
      HERMES_HOME: "/Users/ada/.hermes",
      HERMES_SUPERVISED_CHILD: "1",
      PATH: expect.stringContaining("/Users/ada/.local/bin:/opt/homebrew/bin:"),
    }),
  });
});

test("every daemon runs as the user, gives root no path to open, and leaves the Mac's limits alone", () => {
  const plists = plistsOf(
    host({ domain: "system", admin: "ops@mac", keepAwake: "always", backups: { schedule: "03:00" } }),
  );
  expect(plists).toHaveLength(3);
  for (const plist of plists) {
    expect(plist.UserName).toBe("ada");
    expect(Object.keys(plist).filter((key) => /Path$|ResourceLimits|SessionType/.test(key))).toEqual([]);
  }
});

test("a daemon's plist, which only root can roll back, does not change with the operator's variables", () => {
  const withVariables = (environment: object): Items =>
    host({ domain: "system", admin: "ops@mac", gateway: { environment } });
  const [before, after] = plistsOf(withVariables({}), withVariables({ NEW: "1" }));
  expect(after).toEqual(before);
});

test.each([
  { schedule: { everySeconds: 90 }, keys: { KeepAlive: { SuccessfulExit: false } } },
  {
    schedule: {
      at: [
        { minute: 0, hour: 3, weekday: 0 },
        { minute: 5, day: 1 },
      ],
    },
    keys: {
      EnvironmentVariables: { HERMES_FLEET_TIMES: "0,3,0, 5,,,1" },
      StartCalendarInterval: [
        { Minute: 0, Hour: 3, Weekday: 0 },
        { Minute: 5, Day: 1 },
      ],
    },
  },
])("a timer for $schedule starts its launcher at load, and does not rest on StartInterval", ({ schedule, keys }) => {
  const plists = plistsOf(
    ...(["gui", "system"] as const).map((domain) => renderLaunchAgent({ ...relay, schedule }, machine, domain)),
  );
  for (const plist of plists) {
    expect(plist).toMatchObject({ ...keys, RunAtLoad: true });
    expect(["StartInterval" in plist, "KeepAlive" in plist]).toEqual([false, "everySeconds" in schedule]);
  }
});

test("awkward paths, values and raw keys reach Python's parser unchanged", () => {
  const samples = fc.sample(fc.tuple(awkwardName, awkwardLine, awkwardName), { seed: 4, numRuns: 300 });
  const rendered = samples.map(([folder, value, key]) =>
    renderLaunchAgent(
      {
        ...relay,
        workingDirectory: `/${folder}`,
        environment: { VALUE: value },
        launchd: { Raw: { [key]: [value, 1, true] } },
      },
      { ...machine, home: `/${folder}` },
      "gui",
    ),
  );
  expect(plistsOf(...rendered)).toMatchObject(
    samples.map(([folder, value, key]) => ({
      ProgramArguments: [`/${folder}/.hermes-fleet/jobs/hermes-fleet-relay`],
      WorkingDirectory: `/${folder}`,
      EnvironmentVariables: { VALUE: value },
      Raw: { [key]: [value, 1, true] },
    })),
  );
});

test.each(["com.apple.sshd", "ai.hermes.fleet.", "ai.hermes.fleet.x/../../y"])(
  "a manifest that names %j gives root no path to remove",
  (label) => expect(() => jobOf(label, machine)).toThrow("is not the label of a hermes-fleet job"),
);
