// What only a simulated Mac allows: reboots, root, a person's clicks, and each of two reported outcomes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test as anyTest } from "vitest";
import { makeIdentity, printedFields, writePlist } from "../lab/mac/contract.js";
import { output, startMac } from "../lab/mac/index.js";

// A run that is aimed at a real Mac may itself be on one, where no simulated Mac can start.
const test = anyTest.skipIf(process.env.HERMES_FLEET_TEST_MAC);

type Mac = Awaited<ReturnType<typeof startMac>>;
const patience = { timeout: 30_000, interval: 100 };
const agent = "Library/LaunchAgents/worker.plist";
const daemon = "/Library/LaunchDaemons/worker.plist";
const worker = { Label: "worker", ProgramArguments: ["sleep", "600"], KeepAlive: true };
const load = `launchctl bootstrap gui/501 ${agent}`;

async function newMac(options = {}) {
  const mac = await startMac({ mirror: false, ...options });
  onTestFinished(() => mac.stop());
  return mac;
}

const says = async (mac: Mac, script: string) => (await mac.run(`exec 2>&1\n${script}`)).stdout.trim();
const status = async (mac: Mac, script: string) => (await mac.run(script)).code;
const fields = (mac: Mac, target: string) => async () => printedFields(await says(mac, `launchctl print ${target}`));
const running = (mac: Mac, target: string) =>
  expect.poll(fields(mac, target), patience).toMatchObject({ state: "running" });

describe("after a reboot", () => {
  test("a gui agent waits for a login, and a user agent is gone", async () => {
    const mac = await newMac();
    const background = { ...worker, Label: "other", LimitLoadToSessionType: "Background" };
    await output(
      mac.run(`${writePlist(agent, worker)}${writePlist("Library/LaunchAgents/other.plist", background)}
      launchctl bootstrap user/501 Library/LaunchAgents/other.plist; touch /tmp/left`),
    );
    const boot = await says(mac, "sysctl -n kern.bootsessionuuid");
    await mac.reboot();
    expect(await says(mac, "sysctl -n kern.bootsessionuuid")).not.toBe(boot);
    expect(await says(mac, "stat -f %Su /dev/console; ls /tmp/")).toBe("root");
    expect(await status(mac, "launchctl print gui/501/worker")).toBe(125);
    await mac.login();
    await running(mac, "gui/501/worker");
    expect(await status(mac, "launchctl print user/501/other")).toBe(113);
    await mac.logout();
    expect(await status(mac, "pgrep sleep")).toBe(1);
  });

  test("automatic login brings an agent back, unless it is disabled or switched off", async () => {
    const mac = await newMac({ autoLogin: true });
    expect(await says(mac, "defaults read /Library/Preferences/com.apple.loginwindow autoLoginUser")).toBe("ada");
    await output(mac.run(`${writePlist(agent, worker)}launchctl disable gui/501/worker`));
    await mac.reboot();
    expect(await status(mac, "launchctl print gui/501/worker")).toBe(113);
    await output(mac.run("launchctl enable gui/501/worker"));
    await mac.reboot();
    await running(mac, "gui/501/worker");
    await mac.setLoginItem("worker", false);
    expect(await status(mac, `${load}; launchctl print gui/501/worker`)).toBe(113);
    await mac.setLoginItem("worker", true);
    expect(await status(mac, load)).toBe(0);
  });

  test("a daemon runs as its user with nobody logged in, once autorestart is on", async () => {
    const mac = await newMac({ consoleLogin: false });
    const script = "id -un; touch /Library/x || echo confined; exec sleep 600";
    const keys = { UserName: "ada", ProgramArguments: ["sh", "-c", script], StandardOutPath: "/Users/ada/log" };
    await output(mac.root(writePlist(daemon, { ...worker, ...keys })));
    expect(await mac.powerCut()).toBe(false);
    expect(await status(mac, "true")).toBe(255);
    await mac.powerOn();
    await output(mac.root("pmset -a autorestart 1; launchctl bootout system/worker; rm -f /Users/ada/log"));
    expect(await mac.powerCut()).toBe(true);
    await expect.poll(() => says(mac, "cat log"), patience).toBe("ada\nconfined");
  });

  test("FileVault keeps SSH shut until someone unlocks the disk", async () => {
    const mac = await newMac({ fileVault: true, autoLogin: true });
    expect(await says(mac, "fdesetup isactive")).toBe("true");
    await mac.root("shutdown -r now");
    await expect.poll(async () => (await mac.run("true")).stderr, patience).toContain("Connection refused");
    await expect.poll(() => mac.unlockDisk().then(() => status(mac, "true")), patience).toBe(0);
  });
});

test("only root changes the system", async () => {
  const mac = await newMac({ administrator: false });
  const sleep = "pmset -g custom | grep '^ sleep'";
  await output(mac.root(writePlist(daemon, worker)));
  for (const script of [
    "sudo -n true",
    `echo >>${daemon}`,
    "chmod 777 /Library/LaunchDaemons",
    "touch /Library/LaunchDaemons/new",
    "touch /Applications/new",
    "echo >>/Users/admin/.ssh/authorized_keys",
    `launchctl bootstrap system ${daemon}`,
    "launchctl disable system/worker",
    "pmset -a sleep 0",
  ]) {
    expect(await status(mac, script), script).not.toBe(0);
  }
  expect((await mac.run("touch /Library/LaunchDaemons/new", { user: "admin" })).stderr).toContain("Permission denied");
  expect(await says(mac, `id -u; ${sleep}`)).toMatch(/^501\n sleep +1$/);
  expect(await output(mac.root(`id -u; pmset -c sleep 0; ${sleep}`))).toMatch(/^0\n sleep +0\n$/);
  expect((await mac.root(`chown ada ${daemon}; launchctl bootstrap system ${daemon}`)).code).toBe(122);
  expect((await mac.root(`chown root:wheel ${daemon}; launchctl bootstrap system ${daemon}`)).code).toBe(0);
});

test("timers, paths and crashes start jobs", async () => {
  const mac = await newMac({ timeScale: 0.01 });
  const jobs = {
    nightly: { StartCalendarInterval: [{ Hour: 3, Minute: 0, Weekday: 7 }] },
    often: { StartInterval: 30 },
    watching: { KeepAlive: { PathState: { "/tmp/flag": true } } },
    crashing: { KeepAlive: { Crashed: true }, ProgramArguments: ["sh", "-c", "kill -ABRT $$"] },
    parked: { KeepAlive: { Crashed: true }, ProgramArguments: ["false"] },
  };
  const loads = Object.entries(jobs).map(([Label, keys]) => {
    return `${writePlist("job.plist", { Label, ProgramArguments: ["true"], ...keys })}launchctl bootstrap gui/501 job.plist`;
  });
  await output(mac.run(loads.join("\n")));
  const runs = async (label: string) => Number((await fields(mac, `gui/501/${label}`)()).runs);
  await mac.calendarTime(new Date("2030-01-05T03:00Z"));
  for (const label of ["often", "crashing"]) await expect.poll(() => runs(label), patience).toBeGreaterThan(1);
  expect([await runs("nightly"), await runs("watching"), await runs("parked")]).toEqual([0, 0, 1]);
  await mac.setClock(new Date("2030-01-06T03:00Z"));
  expect(await says(mac, "touch /tmp/flag; date '+%A %H'")).toBe("Sunday 03");
  for (const label of ["nightly", "watching"]) await expect.poll(() => runs(label), patience).toBeGreaterThan(0);
});

test("each of two reported outcomes can be had", async () => {
  const mac = await newMac();
  const slow = {
    ...worker,
    ProgramArguments: ["sh", "-c", "trap '' TERM; touch /tmp/up; exec sleep 600"],
    ExitTimeOut: 0,
  };
  async function outcomes(script: string, variant: object) {
    const usual = await status(mac, script);
    mac.set(variant);
    return [usual, await status(mac, script)];
  }
  await output(mac.run(`${writePlist(agent, slow)}launchctl disable gui/501/worker`));
  expect(await outcomes(load, { bootstrapWhenDisabled: 119 })).toEqual([5, 119]);
  expect(await outcomes(`launchctl bootstrap user/501 ${agent}`, { hidesLoadErrors: true })).toEqual([134, 5]);
  await output(mac.run(`launchctl enable gui/501/worker; ${load}; until [ -e /tmp/up ]; do sleep 0.05; done`));
  expect(await says(mac, "for _ in 1 2; do launchctl bootout gui/501/worker 2>&-; echo $?; done")).toBe("0\n36");
  expect(await outcomes(load, { bootstrapWhileStopping: 37 })).toEqual([5, 37]);
  await output(mac.run("launchctl kill KILL gui/501/worker"));
  await mac.logout();
  expect(await outcomes(load, { bootstrapWithoutLogin: 5 })).toEqual([125, 5]);
  expect(await outcomes("launchctl print gui/501", { printWithoutLogin: 112 })).toEqual([125, 112]);
  expect(() => mac.set({ filevault: true })).toThrow('no setting "filevault"');
});

test.for([
  [{ arch: "arm64" }, "uname -m; sysctl -n hw.optional.arm64 sysctl.proc_translated", "arm64\n1\n0"],
  [
    { rosetta: true },
    "uname -m; sysctl -n hw.optional.arm64 sysctl.proc_translated; arch -arm64 uname -m",
    "x86_64\n1\n1\narm64",
  ],
  [{ arch: "x64" }, "uname -m; sysctl -n hw.optional.arm64", "x86_64\nsysctl: unknown oid 'hw.optional.arm64'"],
  [{ laptop: true }, "pmset -g custom | grep -e : -e autorestart", "Battery Power:\nAC Power:"],
  [{ macosVersion: "14.7" }, "command -v sha256sum", ""],
  [{ macosVersion: "15.1", user: "bo" }, "command -v sha256sum; pwd", "/sbin/sha256sum\n/Users/bo"],
] as const)("a Mac with %j answers accordingly", async ([options, script, printed]) => {
  expect(await says(await newMac(options), script)).toBe(printed);
});

test("a developer tool's shim opens a dialog, and the safe probe does not", async () => {
  const mac = await newMac({ developerTools: false });
  expect(await status(mac, "xcode-select -p")).toBe(2);
  expect(mac.dialogs()).toEqual([]);
  expect(await mac.run("git --version")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no developer tools"),
  });
  expect(mac.dialogs()).toEqual([expect.stringContaining("git")]);
});

test("a grant outlasts a new build only under the same certificate", async () => {
  const mac = await newMac();
  const app = "/Applications/Hermes.app";
  const unlock = "security unlock-keychain -p word own.keychain";
  async function build(version: string, identity: string) {
    await mac.makeApp(app, { version, signature: "ad-hoc" });
    await output(mac.run(`${unlock}; codesign --force --deep -s ${identity} ${app}`));
  }
  await output(
    mac.run(`set -e; ${makeIdentity("own")}
    security create-keychain -p word own.keychain; security list-keychains -s own.keychain
    security import own.p12 -k own.keychain -P secret -T /usr/bin/codesign
    security set-key-partition-list -S apple-tool:,apple: -s -k word own.keychain`),
  );
  expect(
    await says(
      mac,
      `openssl pkcs12 -export -inkey own.key -in own.pem -out aes.p12 -passout pass:secret
    ${unlock}; security import aes.p12 -k own.keychain -P secret`,
    ),
  ).toContain("MAC verification failed");
  expect(await status(mac, "security show-keychain-info own.keychain"), "each command is a session").toBe(36);

  await build("1", "own");
  await mac.grant("SystemPolicyAllFiles", app);
  await build("2", "own");
  expect(await mac.isAllowed("SystemPolicyAllFiles", app)).toBe(true);
  await build("2", "-");
  expect(await mac.isAllowed("SystemPolicyAllFiles", app)).toBe(false);
  expect(await status(mac, `spctl -a ${app}`)).toBe(3);

  const rows = `sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' 'select client, auth_value, hex(csreq) from access'`;
  expect(await says(mac, rows)).toContain("authorization denied");
  mac.set({ fullDiskAccess: true });
  await mac.deny("Accessibility", "/usr/bin/osascript");
  expect(await says(mac, rows)).toMatch(/^com\.nousresearch\.hermes\|2\|FADE0C00\w+\n\/usr\/bin\/osascript\|0\|/);
  expect(await says(mac, `tccutil reset All com.nousresearch.hermes >/dev/null; ${rows}`)).toMatch(
    /^\/usr\/bin\/osascript[^\n]*$/,
  );
  expect(mac.dialogs()).toEqual([]);
});

test.for([
  ["zip", "ditto -x -k download /Applications"],
  [
    "dmg",
    "hdiutil attach -quiet -mountpoint disk download; cp -R disk/Hermes.app /Applications; hdiutil detach -quiet disk",
  ],
] as const)("a notarized app survives the journey in a %s, and opens", async ([format, unpack]) => {
  const mac = await newMac();
  const download = await mac.makeArchive({ format, arch: "x64" });
  await output(mac.ssh("cat >download", { input: download }));
  const printed = await says(mac, `${unpack}; cd /Applications; spctl -a -vv Hermes.app; codesign -dvv -r- Hermes.app`);
  for (const line of ["Hermes.app: accepted", "thin (x86_64)", "Ticket=stapled", "leaf[subject.OU] = EXAMPLE123"]) {
    expect(printed).toContain(line);
  }
  const pid = await mac.openApp("/Applications/Hermes.app");
  expect(await says(mac, "pgrep -x Hermes; pgrep -f Hermes.app/Contents/MacOS")).toBe(`${pid}\n${pid}`);
});

test("uv builds an environment from the mirror, with no developer tools", async () => {
  const mac = await newMac({ mirror: true, developerTools: false });
  const script = `PATH=$PATH:/usr/local/bin; uv venv -q --python 3.11 && uv pip install -q pyyaml
    .venv/bin/python -c 'import sys, yaml; print(sys.version_info[:2])'`;
  expect(await says(mac, script)).toBe("(3, 11)");
  expect(mac.dialogs()).toEqual([]);
});

test("nothing is left when the owner is killed", async () => {
  const script = `import { startMac } from "${new URL("../lab/mac/index.js", import.meta.url)}";
    const { dir, port } = await startMac({ mirror: false });
    console.log(JSON.stringify({ dir, port }));`;
  const owner = spawn(process.execPath, ["--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { dir, port } = JSON.parse(String(await once(owner.stdout, "data")));
  expect(existsSync(dir)).toBe(true);
  owner.kill("SIGKILL");
  await expect.poll(() => existsSync(dir), patience).toBe(false);
  await expect(once(connect(port, "127.0.0.1"), "connect")).rejects.toThrow("ECONNREFUSED");
});
