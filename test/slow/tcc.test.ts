import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, beforeAll, expect, test } from "vitest";
import { appPath, bundleId, keychain, publish, requirementOf, signerOf } from "../support/desktop.js";
import { applyTo, driftOn, refusalOf, roundTripsOfDrift } from "../support/direct.js";
import { exits, read } from "../support/fleet.js";
import { gatewayLabel, printJob, useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ fullDiskAccess: true }] });
const gatewayApp = "/Users/ada/.hermes-fleet/apps/Hermes Gateway.app";
const driver = "/Applications/CuaDriver.app";
let mac, project, spec, sha1: string;

beforeAll(() => {
  [mac] = fleet.macs;
  project = fleet.project;
  spec = project.inventory.hosts.m1;
});

afterEach(() => expect(mac.dialogs()).toEqual([]));

const statesIn = ({ grants }) => grants.map(({ client, permission, state }) => `${client} ${permission} ${state}`);

test("one apply makes a certificate and signs a locally built app, with no dialog", async () => {
  Object.assign(spec, {
    signing: true,
    desktop: { arm64: await publish(mac, { signature: "ad-hoc", entitlements: { "com.example.jit": true } }) },
    grants: { app: ["fullDiskAccess"], gateway: ["fullDiskAccess"], computerUse: ["accessibility", "screenRecording"] },
  });
  project.declare();
  await exits(0, project.fleet("up", "--yes"));

  sha1 = await signerOf(mac);
  expect(await requirementOf(mac)).toBe(`designated => identifier "${bundleId}" and certificate leaf = H"${sha1}"`);
  expect(await read(mac, `codesign -d --entitlements - ${appPath}`)).toContain("com.example.jit");
  expect(await read(mac, "security list-keychains -d user")).toMatch(/login\.keychain-db"\n.*hermes-fleet/);
  expect(await read(mac, "cat ~/.hermes/config.yaml")).toMatch(/macos_signing_identity: "?Hermes Fleet Signing/);
  expect(await read(mac, `codesign -dv ${appPath} 2>&1`)).toContain("(runtime)");
  expect((await printJob(mac)).program).toBe(`${gatewayApp}/Contents/MacOS/applet`);

  const password = (await mac.root("cat /var/db/hermes-fleet/signing.ada")).stdout.trim();
  expect(password).toMatch(/^\w{48}$/);
  expect(project.transcript + project.state()).not.toContain(password);
  expect(await read(mac, `grep -rl ${password} ~ || true`)).toBe("");
  expect((await mac.run(`cp /usr/bin/true mine; codesign --force --sign ${sha1} mine`)).stderr).toContain("errSec");

  await read(mac, "touch /tmp/before");
  await exits(0, project.fleet("drift"));
  expect(await roundTripsOfDrift(project, mac)).toBe(1);
  expect(await read(mac, "find ~/.hermes-fleet ~/Applications ~/Library/Keychains -newer /tmp/before")).toBe("");
});

test("tcc lists what a person must click, and claims no grant that it has not seen", async () => {
  await mac.makeApp(driver, { bundleId: "com.trycua.driver", signature: "ad-hoc" });
  await mac.grant("SystemPolicyAllFiles", `${mac.home}/Applications/Hermes.app`);
  await mac.grant("SystemPolicyAllFiles", "/usr/bin/osascript");
  await mac.grant("Accessibility", driver);
  await mac.deny("ScreenCapture", driver);
  await mac.makeApp(driver, { bundleId: "com.trycua.driver", signature: "ad-hoc", version: "2.0.0" });

  const { hosts } = await exits(2, project.json("tcc"));
  expect(statesIn(hosts.m1)).toEqual([
    "app fullDiskAccess granted",
    "gateway fullDiskAccess unknown",
    "osascript fullDiskAccess granted",
    "computerUse accessibility stale",
    "computerUse screenRecording denied",
  ]);
  expect(hosts.m1.grants[1].todo).toContain(`add ${gatewayApp} in System Settings`);
  expect(hosts.m1.grants[2].todo).toContain("remove /usr/bin/osascript from System Settings");
  expect(hosts.m1.grants[3].todo).toContain("hermes-fleet tcc reset com.trycua.driver --host m1");

  mac.set({ fullDiskAccess: false });
  const blind = await exits(2, project.fleet("tcc"));
  expect(blind.stdout.match(/: (granted|denied|stale|unknown)$/gm)).toEqual(Array(4).fill(": unknown"));
  expect(blind.stdout).toContain("Allow full disk access for remote users");
  mac.set({ fullDiskAccess: true });
  await mac.grant("SystemPolicyAllFiles", gatewayApp);
});

test("tcc reset clears the stale grant of one app, and nothing else", async () => {
  mac.set({ tccutilNeedsRoot: true });
  expect((await exits(1, project.fleet("tcc", "reset", ""))).stderr).toContain("not one of Hermes's apps");
  const { hosts } = await exits(0, project.json("tcc", "reset", "com.trycua.driver", "--host", "m1"));
  expect(statesIn(hosts.m1)).toEqual(["computerUse accessibility unknown"]);
  const rows = `sqlite3 '/Library/Application Support/com.apple.TCC/TCC.db' 'SELECT service FROM access ORDER BY 1'`;
  expect(await read(mac, rows)).toMatch(/^kTCCServiceScreenCapture(\nkTCCServiceSystemPolicyAllFiles){3}$/);
});

test("tcc profile writes what MDM may grant, and names the rest", async () => {
  const { stdout } = await exits(0, project.fleet("tcc", "profile", "mdm"));
  expect(stdout).toContain("left out: Screen Recording for the computer-use driver");
  const toJson = "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
  const profile = JSON.parse(`${execFileSync("python3", ["-c", toJson, join(project.root, "mdm/m1.mobileconfig")])}`);
  expect(profile.PayloadContent[0].Services).toEqual({
    Accessibility: [expect.objectContaining({ Identifier: "com.trycua.driver" })],
    SystemPolicyAllFiles: [
      {
        Identifier: bundleId,
        IdentifierType: "bundleID",
        CodeRequirement: `identifier "${bundleId}" and certificate leaf = H"${sha1}"`,
        Allowed: true,
      },
      expect.objectContaining({
        CodeRequirement: `identifier "ai.hermes.fleet.GatewayApp" and certificate leaf = H"${sha1}"`,
      }),
    ],
  });
});

test("an update of Hermes and of the app keeps the requirement, and so the grants", async () => {
  const before = await requirementOf(mac);
  spec.hermes = { version: "0.19.902" };
  spec.desktop.arm64 = await publish(mac, { signature: "ad-hoc", version: "2.0.0", format: "dmg" });
  expect((await applyTo(project, mac)).notes).toEqual([expect.stringContaining("config.yaml, and drops its comments")]);

  expect(await read(mac, `cat ${appPath}/Contents/Resources/app.asar`)).toBe("resources of 2.0.0");
  expect(await requirementOf(mac)).toBe(before);
  expect(await mac.isAllowed("SystemPolicyAllFiles", `${mac.home}/Applications/Hermes.app`)).toBe(true);
  expect(await read(mac, "hdiutil info; ls ~/.hermes-fleet/desktop | wc -l")).toBe("1");
  const { stdout } = await exits(0, project.fleet("status"));
  expect(stdout).toContain("Full Disk Access for Hermes.app: granted");
  expect(stdout).toContain("Full Disk Access for the gateway: granted");
  expect(stdout).toContain("warning: Screen Recording for the computer-use driver: denied");
});

test("an app that was signed again ad hoc is drift, and is repaired once it is quit", async () => {
  await read(mac, `codesign --force --deep -s - ${appPath}; rm -r ~/downloads`);
  await read(mac, "security list-keychains -d user -s ~/Library/Keychains/login.keychain-db");
  expect((await driftOn(project, mac)).changes).toMatchObject([
    { kind: "signing", cause: "edited", observed: "off the keychain search list" },
    { kind: "desktop", cause: "edited", observed: expect.stringContaining("signed ad hoc") },
  ]);

  const pid = await mac.openApp(`${mac.home}/Applications/Hermes.app`);
  expect((await applyTo(project, mac)).notes).toEqual([expect.stringContaining("is open, so it is left as it is")]);
  expect(await requirementOf(mac)).toContain("cdhash");
  expect(await driftOn(project, mac)).toMatchObject({ status: "drifted", notes: [expect.stringContaining("quit it")] });

  await read(mac, `kill ${pid}`);
  await applyTo(project, mac);
  expect(await requirementOf(mac)).toContain(sha1);
});

test("a password that the account has is handed to root, and an edit of the gateway's app is repaired", async () => {
  const roots = (await mac.root("cat /var/db/hermes-fleet/signing.ada")).stdout.trim();
  await read(
    mac,
    `security set-keychain-password -o ${roots} -p old ${keychain}; echo old >~/.hermes-fleet/signing/password`,
  );
  await read(mac, `echo >>'${gatewayApp}/Contents/Resources/Scripts/main.scpt'`);
  expect((await driftOn(project, mac)).changes).toMatchObject([{ kind: "signing" }, { item: gatewayApp }]);
  expect((await applyTo(project, mac)).restarts).toEqual([gatewayLabel]);
  expect(await read(mac, "ls ~/.hermes-fleet/signing ~/.hermes-fleet/apps")).not.toMatch(/password|scratch/);
  expect((await mac.run(`security unlock-keychain -p old ${keychain}`)).code).not.toBe(0);
  expect(await mac.isAllowed("SystemPolicyAllFiles", gatewayApp)).toBe(true);
});

test("status warns before the certificate expires", async () => {
  await mac.setClock(new Date(Date.now() + 3600 * 86_400_000));
  const { stdout } = await project.fleet("status");
  mac.set({ clockOffset: 0 });
  expect(stdout).toMatch(new RegExp(`warning: signing certificate ${sha1} expires on .*replace: "${sha1}"`));
});

test("a deleted certificate is reported, and replaced only when asked", async () => {
  await read(mac, `security delete-keychain ${keychain}`);
  expect((await exits(2, project.fleet("drift"))).stdout).toContain(`signing certificate ${sha1} is gone`);
  expect(await refusalOf(project, mac)).toContain(`signing: { replace: "${sha1}" }`);
  expect((await mac.run(`test -e ${keychain}`)).code).toBe(1);

  spec.signing = { replace: sha1 };
  expect((await applyTo(project, mac)).notes).toEqual([`privacy grants tied to certificate ${sha1} will lapse`]);
  const renewed = await signerOf(mac);
  expect(renewed).not.toBe(sha1);
  expect(await requirementOf(mac)).toContain(renewed);
  expect((await driftOn(project, mac)).status).toBe("clean");
  expect(statesIn((await project.json("tcc")).hosts.m1)).toContain("app fullDiskAccess stale");
});
