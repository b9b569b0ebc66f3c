// Holds for the simulated Mac, and for the real one that HERMES_FLEET_TEST_MAC names.
// Where Macs are known to answer in two ways, both are accepted.
import { afterAll, describe, expect, test } from "vitest";
import { openContractMac, printedFields, writePlist } from "../lab/mac/contract.js";

const mac = await openContractMac();
const uid = await mac.says("id -u");
const atConsole = (await mac.run(`launchctl print gui/${uid}`)).code === 0;
const domain = `${atConsole ? "gui" : "user"}/${uid}`;
const patience = { timeout: 30_000, interval: 200 };
const targets: string[] = [];

afterAll(async () => {
  await mac.run(targets.map((target) => `launchctl bootout ${target}`).join("\n"));
  await mac.close();
});

/** Labels are the same at every run, because an override can never be deleted. */
function job(name: string, script: string, keys: object = {}) {
  const label = `test.hermes-fleet.contract.${name}`;
  const [target, path, log] = [`${domain}/${label}`, `${mac.scratch}/${name}.plist`, `${mac.scratch}/${name}.log`];
  const write = writePlist(path, {
    Label: label,
    ProgramArguments: ["/bin/sh", "-c", script],
    LimitLoadToSessionType: atConsole ? "Aqua" : "Background",
    StandardOutPath: log,
    ThrottleInterval: 1,
    ...keys,
  });
  const bootstrap = `launchctl bootstrap ${domain} ${path}`;
  targets.push(target);
  return {
    ...{ label, target, path, write, bootstrap },
    start: () => mac.run(`${write}${bootstrap} && launchctl kickstart ${target}`),
    fields: async () => printedFields(await mac.says(`launchctl print ${target}`)),
    log: () => mac.says(`cat ${log}`),
  };
}

const status = async (command: string) => (await mac.run(command)).code;

test("an SSH login is not the console's session", async () => {
  expect(await mac.says("launchctl managername")).not.toBe("Aqua");
  expect(await mac.says("stat -f %u /dev/console")).toSatisfy((owner) => (owner === uid) === atConsole);
});

describe.concurrent("launchd", () => {
  test("tells an absent job from an absent domain", async ({ expect }) => {
    const { label, target } = job("absent", "");
    const printed = await mac.run(`launchctl print ${target}`);
    expect(printed.code).toBe(113);
    expect(printed.stderr).toContain(`Bad request.\nCould not find service "${label}" in domain for `);
    expect(await status(`launchctl kickstart ${target}`)).toBe(113);
    expect(await mac.says(`launchctl bootout ${target}; echo $?`)).toBe("Boot-out failed: 3: No such process\n3");
    expect([112, 125]).toContain(await status("launchctl print gui/59999"));
    expect(await status("launchctl print system")).toBe(0);
  });

  test("loads a job without running it, and refuses to load it twice", async ({ expect }) => {
    const idle = job("idle", "true", { StartInterval: 3600, StartCalendarInterval: { Month: 2, Day: 31, Hour: 3 } });
    expect(await status(idle.write + idle.bootstrap)).toBe(0);
    expect(await idle.fields()).toMatchObject({
      path: idle.path,
      state: "not running",
      runs: "0",
      "last exit code": "(never exited)",
      "minimum runtime": "1",
      "exit timeout": "5",
      "run interval": "3600 seconds",
    });
    expect(await mac.says(`launchctl print ${idle.target}`)).toMatch(
      /com\.apple\.launchd\.calendarinterval[^]*"Hour" => 3/,
    );
    expect(await mac.run(`launchctl kill TERM ${idle.target}`)).toMatchObject({
      code: 3,
      stderr: "No process to signal.\n",
    });
    expect(await mac.run(idle.bootstrap)).toMatchObject({
      code: 5,
      stderr: expect.stringContaining("Bootstrap failed: 5: Input/output error"),
    });
  });

  test("gives a job its strings, the bare PATH and its folder", async ({ expect }) => {
    const text = `a & <b> "$c" 100% ü`;
    const keys = { EnvironmentVariables: { TEXT: text, NUMBER: 1 }, WorkingDirectory: mac.scratch };
    const echo = job("environment", 'printf "%s|" "$TEXT" "$NUMBER" "$PATH" "$XPC_SERVICE_NAME"; pwd -P', keys);
    await echo.start();
    await expect.poll(echo.log, patience).toBe(`${text}||/usr/bin:/bin:/usr/sbin:/sbin|${echo.label}|${mac.scratch}`);
  });

  test("restarts a failing job until it exits 0, and then parks it", async ({ expect }) => {
    const script = `cd ${mac.scratch}; echo run; [ -e failed ] && exit 0; touch failed; exit 75`;
    const flaky = job("flaky", script, { KeepAlive: { SuccessfulExit: false } });
    await flaky.start();
    await expect.poll(flaky.fields, patience).toMatchObject({ state: "not running", "last exit code": "0" });
    expect(await flaky.log()).toMatch(/^run\nrun/);
  });

  test("holds a crash loop back by its throttle", async ({ expect }) => {
    const looping = job("looping", "exit 75", { KeepAlive: true, ThrottleInterval: 600 });
    await mac.run(`${looping.write}${looping.bootstrap}`);
    await expect
      .poll(looping.fields, patience)
      .toMatchObject({ state: "spawn scheduled", runs: "1", "last exit code": "75: EX_TEMPFAIL" });
  });

  test("reports a program that cannot be spawned as exit 78", async ({ expect }) => {
    const missing = job("missing", "", { ProgramArguments: [`${mac.scratch}/nothing`], KeepAlive: true });
    expect(await status(missing.write + missing.bootstrap)).toBe(0);
    await expect.poll(missing.fields, patience).toMatchObject({ "last exit code": "78: EX_CONFIG" });
  });

  test("runs the definition it imported, not the file", async ({ expect }) => {
    const before = job("edited", "echo before; exec sleep 60");
    await before.start();
    await expect.poll(before.log, patience).toBe("before");
    const { pid } = await before.fields();
    await mac.run(`${job("edited", "echo after").write}launchctl kickstart -k ${before.target}`);
    await expect.poll(before.log, patience).toBe("before\nbefore");
    expect((await before.fields()).pid).not.toBe(pid);
  });

  test("keeps a label while its process dies, and kills it after ExitTimeOut", async ({ expect }) => {
    const stubborn = job("stubborn", "trap '' TERM; echo ready; exec sleep 60", { ExitTimeOut: 3 });
    await stubborn.start();
    await expect.poll(stubborn.log, patience).toBe("ready");
    const { pid } = await stubborn.fields();
    const race = `launchctl bootout ${stubborn.target}; echo "bootout $?"
      launchctl print ${stubborn.target}; ${stubborn.bootstrap}; echo "bootstrap $?"`;
    const printed = await mac.says(race);
    expect(printed).toMatch(/^bootout (0|36)$[^]*^bootstrap (5|37)$/m);
    expect(printedFields(printed)).toMatchObject({ state: "SIGTERMed", pid });
    await expect.poll(() => status(`launchctl print ${stubborn.target}`), patience).toBe(113);
    expect(await status(`ps -p ${pid}`)).toBe(1);
    expect(await status(stubborn.bootstrap)).toBe(0);
  });

  test("kills what a job leaves in its process group", async ({ expect }) => {
    const parent = job("parent", "sleep 600 & echo $!");
    await parent.start();
    await expect.poll(parent.log, patience).toMatch(/^\d+$/);
    const child = await parent.log();
    await expect.poll(() => status(`ps -p ${child}`), patience).toBe(1);
  });

  test("refuses a disabled label until it is enabled", async ({ expect }) => {
    const off = job("disabled", "true");
    const printed = await mac.says(`${off.write}launchctl disable ${off.target}; launchctl print-disabled ${domain}
      ${off.bootstrap}; echo "disabled $?"; launchctl enable ${off.target}; ${off.bootstrap}; echo "enabled $?"`);
    expect(printed).toMatch(new RegExp(`"${off.label}" => (disabled|true)`));
    expect(printed).toMatch(/^disabled (5|119)\nenabled 0$/m);
  });

  test("refuses a plist that others may write", async ({ expect }) => {
    const open = job("writable", "true");
    expect([122, 5]).toContain(await status(`${open.write}chmod 666 ${open.path}; ${open.bootstrap}`));
    expect(await status(`chmod 600 ${open.path}; ${open.bootstrap}`)).toBe(0);
  });

  test("refuses a job meant for another kind of session", async ({ expect }) => {
    const other = job("session", "true", { LimitLoadToSessionType: atConsole ? "Background" : "Aqua" });
    expect([134, 5]).toContain(await status(other.write + other.bootstrap));
  });

  test("lets the old `load` exit 0 when it fails", async ({ expect }) => {
    expect(await mac.says("launchctl load nothing.plist; echo $?")).toMatch(
      /Load failed: 5: Input\/output error[^]*\n0$/,
    );
  });
});
