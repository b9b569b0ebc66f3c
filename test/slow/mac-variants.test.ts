// Real Hermes on a Mac, each way in which Macs are reported to differ, and the conditions of keepAwake.
import { describe, expect, onTestFinished, test } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, read, realHermes } from "../support/fleet.js";
import { assertionsOf, gatewayLabel, gatewayRunOf, jobsOf, printJob, unusualLaunchd, useMacs } from "../support/mac.js";
import { applyNow, differences, statusNow, targetNamed } from "../support/direct.js";

const patience = { timeout: 90_000, interval: 500 };
const plist = `~/Library/LaunchAgents/${gatewayLabel}.plist`;
const job = `gui/501/${gatewayLabel}`;
const onlyTheGateway = ["agent gateway.plist", "gui gateway"];
const bootOut = (target = job) =>
  `launchctl bootout ${target}; while launchctl print ${target} >/dev/null 2>&1; do sleep 0.2; done`;
/** As someone might, with a plist that allows that domain. */
const loadInBackground = `sed 's|<key>Label|<key>LimitLoadToSessionType</key><string>Background</string>&|' ${plist} >copy.plist
  launchctl bootstrap user/501 copy.plist; launchctl kickstart user/501/${gatewayLabel}`;
const signalGateway = (name) => `kill -${name} $(sed -n 's/^{"pid": *\\([0-9]*\\).*/\\1/p' ~/.hermes/gateway.pid)`;

function useMac(options, hermes) {
  const fleet = useMacs({ macs: [options], hermes });
  const target = (keys = {}) => (
    Object.assign(fleet.project.inventory.hosts.m1, keys),
    targetNamed(fleet.project, "m1")
  );
  return { mac: () => fleet.macs[0], target };
}

describe("real Hermes", () => {
  const { mac, target } = useMac({ consoleLogin: false }, realHermes);
  const turn = () => ask(mac(), { key: apiKey, text: "hello", port: mac().apiPort }).catch(String);

  test("answers as a daemon, after a restart that it asks for, and after a reboot with nobody logged in", async () => {
    await applyNow(target({ domain: "system" }));
    expect(await turn()).toContain("heard: hello");
    const before = await gatewayRunOf(mac());
    await read(mac(), signalGateway("USR1"));
    await expect.poll(() => gatewayRunOf(mac()), patience).not.toBeOneOf(["", before]);
    await mac().reboot();
    await expect.poll(turn, patience).toContain("heard: hello");
  });

  test("answers as an agent", async () => {
    await mac().login();
    await applyNow(target({ domain: "gui" }));
    expect(await turn()).toContain("heard: hello");
    expect(await jobsOf(mac())).toEqual(onlyTheGateway);
  });
});

describe.each([
  { when: "launchd is as usual", options: {} },
  {
    when: "launchd answers in each of the other reported ways",
    options: unusualLaunchd,
  },
])("when $when", ({ options }) => {
  const { mac, target } = useMac(options);

  test("the first apply needs someone at the desktop", async () => {
    await mac().logout();
    await expect(applyNow(target())).rejects.toThrow("ada is not logged in at the desktop");
    await mac().login();
    await applyNow(target());
  });

  test.each([
    { what: "the label is disabled", damage: `launchctl disable ${job}`, found: "at boot" },
    {
      what: "the gateway is stopped by hand",
      damage: `${signalGateway("INT")}; while [ -f ~/.hermes/gateway.pid ]; do sleep 0.2; done; sleep 1`,
      found: "state",
    },
    {
      what: "another definition is loaded, and the file is put back",
      damage: `cp -p ${plist} kept; sed -i '' 's|<integer>30<|<integer>5<|' ${plist}; ${bootOut()}
        launchctl bootstrap gui/501 ${plist}; mv kept ${plist}`,
      found: "loaded definition",
    },
    {
      what: "the job is loaded in the user domain instead",
      damage: `${bootOut()}; ${loadInBackground}`,
      found: "domain",
    },
    {
      what: "the job is loaded in both",
      damage: loadInBackground,
      found: "domain",
    },
  ])("an apply ends with one supervised gateway after $what", async ({ damage, found }) => {
    await read(mac(), damage);
    expect(await differences(target())).toContain(`${gatewayLabel} ${found}`);
    await applyNow(target());
    expect(await jobsOf(mac())).toEqual(onlyTheGateway);
    expect((await statusNow(target())).status).toBe("serving");
  });

  test("a job that is switched off in Login Items fails at once, naming the switch", async () => {
    await mac().setLoginItem(gatewayLabel, false);
    await expect(applyNow(target())).rejects.toThrow("Login Items");
    await mac().setLoginItem(gatewayLabel, true);
  });

  test("it moves to the system domain, where a restart needs no root", async () => {
    await applyNow(target({ domain: "system" }));
    const restarted = target({ gateway: { environment: { NEW: "1" } } });
    const { restarts } = await applyNow({ ...restarted, login: { ...restarted.login, admin: undefined } });
    expect(restarts).toEqual([gatewayLabel]);
    expect(await jobsOf(mac())).toEqual(["daemon gateway.plist", "system gateway"]);
  });
});

describe("a Mac on macOS 26", () => {
  const { mac, target } = useMac({ macosVersion: "26.1", autoLogin: true, developerTools: false });
  const finding = async (topic) => (await statusNow(target())).findings.find((one) => one.topic === topic);
  const backups = () => read(mac(), "ls ~/.hermes-fleet/backups 2>/dev/null | grep -c 'scheduled.zip$' || true");

  test("is kept awake during an apply, and no longer", async () => {
    let during;
    await applyNow(target(), { progress: (doing) => doing.includes("installing") && (during ??= assertionsOf(mac())) });
    expect(await during).toContain("PreventUserIdleSystemSleep");
    await expect.poll(() => assertionsOf(mac()), patience).toEqual([]);
  });

  test("in on-demand-only mode, a crashed gateway returns, an interval fires, and status names the mode", async () => {
    mac().set({ onDemandOnly: true });
    onTestFinished(() => mac().set({ onDemandOnly: false }));
    const ticker = { command: ["/bin/sh", "-c", "echo >>ticks; exit 3"], schedule: { everySeconds: 1 } };
    await applyNow(target({ services: { ticker } }));
    const before = await gatewayRunOf(mac());
    await read(mac(), signalGateway("KILL"));
    await expect.poll(() => gatewayRunOf(mac()), patience).not.toBeOneOf(["", before]);
    await expect.poll(async () => Number(await read(mac(), "cat ticks | wc -l")), patience).toBeGreaterThan(1);
    expect((await finding("launchd")).text).toContain("on-demand-only mode");
    expect((await finding("services")).text).toBe("ticker is scheduled, but its last run exited 3");
  });

  test("a variable that launchd begins to add is no drift", async () => {
    mac().set({ addsVariables: true });
    expect(await differences(target())).toEqual([]);
  });

  test("counts as starting after a power cut with autorestartatconnect alone", async () => {
    expect((await finding("reboot")).level).toBe("warning");
    await applyNow(target({ services: {}, pmset: { autorestartatconnect: 1 } }));
    expect((await finding("reboot")).level).toBe("ok");
  });

  test("takes a backup that fell due while it was off at the next boot, and none at a load or another boot", async () => {
    const day = new Date(Date.now() + 14 * 86_400_000).getUTCDate();
    await applyNow(
      target({ backups: { schedule: `day ${Math.min(day, 28)} 03:00`, ship: ["/usr/bin/true", "{archive}"] } }),
    );
    const idle = async () => (await printJob(mac(), "ai.hermes.fleet.backup"))?.["last exit code"];
    await mac().reboot();
    await expect.poll(idle, patience).toBe("0");
    expect(await backups()).toBe("0");
    // Only a job that osascript starts may reach a server on the local network.
    expect((await printJob(mac(), "ai.hermes.fleet.backup")).program).toBe("/usr/bin/osascript");

    await read(mac(), "touch -t 202001010000 ~/.hermes-fleet/jobs/hermes-fleet-backup.fired");
    await mac().reboot();
    await expect.poll(backups, patience).toBe("1");
  });

  test("is refused a plugin for want of git, with no dialog", async () => {
    const plugins = { notes: { git: "https://example.invalid/notes.git", commit: "a".repeat(40) } };
    await expect(applyNow(target({ plugins }))).rejects.toThrow("xcode-select --install");
    expect(mac().dialogs()).toEqual([]);
  });
});

describe("a laptop", () => {
  const { mac, target } = useMac({ laptop: true });
  const holder = async () => /pid (\d+)\(caffeinate/.exec(await read(mac(), "pmset -g assertions"))?.[1];
  const expectAwake = (awake) =>
    expect.poll(async () => (await assertionsOf(mac())).length, patience).toBe(awake ? 2 : 0);

  test("stays awake on mains power only", async () => {
    await applyNow(target({ keepAwake: "on-ac" }));
    await expectAwake(true);
    mac().set({ onBattery: true });
    await expectAwake(false);
  });

  test.each([
    { hours: "22:00-08:30", inside: "08:09", outside: "08:30" },
    { hours: "08:00-18:00", inside: "08:00", outside: "07:30" },
  ])("with $hours, is awake at $inside and may sleep at $outside", async ({ hours, inside, outside }) => {
    onTestFinished(() => mac().set({ clockOffset: 0 }));
    await applyNow(target({ keepAwake: hours }));
    await mac().setClock(new Date(`2030-01-01T${inside}:00Z`));
    await expectAwake(true);
    await mac().setClock(new Date(`2030-01-01T${outside}:00Z`));
    await expectAwake(false);
  });

  test("stays awake for as long as the gateway runs, with one hold across its restarts", async () => {
    await applyNow(target({ keepAwake: "while-running" }));
    await expectAwake(true);
    const [held, before] = [await holder(), await gatewayRunOf(mac())];
    await read(mac(), signalGateway("KILL"));
    await expect.poll(() => gatewayRunOf(mac()), patience).not.toBeOneOf(["", before]);
    await applyNow(target({ config: { restarted: true } }));
    expect(await holder()).toBe(held);
    await read(mac(), bootOut());
    await expectAwake(false);
  });

  test("gets a new caffeinate when one is killed", async () => {
    await applyNow(target({ keepAwake: "always" }));
    await expectAwake(true);
    const killed = await holder();
    await read(mac(), `kill ${killed}`);
    await expect.poll(holder, patience).not.toBeOneOf([killed, undefined]);
    await expectAwake(true);
  });

  test("is refused a power setting that it lacks, and keeps its settings for battery", async () => {
    await expect(applyNow(target({ pmset: { autorestart: 1 } }))).rejects.toThrow("has no power setting autorestart");
    await applyNow(target({ pmset: { sleep: 0, disablesleep: 1 } }));
    expect(await read(mac(), "pmset -g custom")).toMatch(/Battery Power:[^]* sleep +1\n[^]*AC Power:[^]* sleep +0\n/);
    expect(await read(mac(), "pmset -g")).toMatch(/SleepDisabled\s+1/);
  });

  test("a plist that Hermes installed for the same home is drift, and an apply refuses to fight it", async () => {
    const rival = "~/Library/LaunchAgents/ai.hermes.gateway.plist";
    await read(mac(), `sed s/ai.hermes.fleet.gateway/ai.hermes.gateway/ ${plist} >${rival}`);
    expect(await differences(target())).toEqual(["ai.hermes.gateway.plist"]);
    await expect(applyNow(target())).rejects.toThrow(/another gateway[^]*launchctl bootout/);
    await read(mac(), `rm ${rival}`);
  });

  test("is refused the label of another account's daemon, which is left alone", async () => {
    const daemon = `/Library/LaunchDaemons/${gatewayLabel}.plist`;
    await mac().root(`echo '<string>/Users/bob/.hermes-fleet/jobs/hermes-fleet-gateway</string>' >${daemon}`);
    expect(await differences(target())).toEqual([]);
    await expect(applyNow(target({ domain: "system" }))).rejects.toThrow("belongs to another account");
    expect(await read(mac(), `cat ${daemon}`)).toContain("bob");
    await mac().root(`rm ${daemon}`);
  });

  test("is left as it was found when it is removed", async () => {
    await read(mac(), "echo 'export EDITOR=vi' >>~/.zprofile");
    await applyNow(target({ domain: "gui" }), { leaving: true });
    expect(await jobsOf(mac())).toEqual([]);
    expect(await read(mac(), "cat ~/.zprofile")).toBe("export EDITOR=vi");
    expect(await read(mac(), "pmset -g custom; pmset -g")).toMatch(/AC Power:[^]* sleep +1\n[^]*SleepDisabled\s+0/);
  });
});
