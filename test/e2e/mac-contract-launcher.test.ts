// What a job's launcher relies on. Holds for the simulated Mac, and for the real one that HERMES_FLEET_TEST_MAC names.
import { afterAll, expect, test } from "vitest";
import { openContractMac, writePlist } from "../lab/mac/contract.js";

const mac = await openContractMac();
const uid = await mac.says("id -u");
const atConsole = (await mac.run(`launchctl print gui/${uid}`)).code === 0;
const domain = `${atConsole ? "gui" : "user"}/${uid}`;
const patience = { timeout: 30_000, interval: 200 };
const targetOf = (name: string): string => `${domain}/test.hermes-fleet.contract.${name}`;

afterAll(async () => {
  await mac.run(["path-state", "orphan"].map((name) => `launchctl bootout ${targetOf(name)}`).join("\n"));
  await mac.close();
});

async function start(name: string, keys: object): Promise<void> {
  const plist = writePlist(`${mac.scratch}/${name}.plist`, {
    Label: `test.hermes-fleet.contract.${name}`,
    LimitLoadToSessionType: atConsole ? "Aqua" : "Background",
    WorkingDirectory: mac.scratch,
    ThrottleInterval: 1,
    ...keys,
  });
  await mac.run(
    `${plist}launchctl bootstrap ${domain} ${mac.scratch}/${name}.plist && launchctl kickstart ${targetOf(name)}`,
  );
}

test("a parked job starts again when its PathState file appears", async () => {
  await start("path-state", {
    ProgramArguments: ["/bin/sh", "-c", "if [ -e start ]; then rm start; echo asked; else echo loaded; fi >>runs"],
    KeepAlive: { SuccessfulExit: false, PathState: { [`${mac.scratch}/start`]: true } },
  });
  await expect
    .poll(() => mac.says(`cat runs; launchctl print ${targetOf("path-state")}`), patience)
    .toMatch(/^loaded[^]*state = not running/);
  await mac.run(": >start");
  await expect.poll(() => mac.says("cat runs"), patience).toContain("asked");
});

test("a child of osascript that leaves its process group outlives a bootout, and sees its parent go", async () => {
  const perl =
    "$parent = getppid; setpgrp; mkdir q(ready); sleep 1 while getppid == $parent; sleep 1; mkdir q(outlived)";
  await start("orphan", {
    ProgramArguments: [
      "/usr/bin/osascript",
      "-l",
      "JavaScript",
      "-e",
      `ObjC.import("stdlib"); $.system('exec /usr/bin/perl -e "$CODE"')`,
    ],
    EnvironmentVariables: { CODE: perl },
  });
  await expect.poll(() => mac.says("ls"), patience).toContain("ready");
  await mac.run(`launchctl bootout ${targetOf("orphan")}`);
  await expect.poll(() => mac.says("ls"), patience).toContain("outlived");
});
