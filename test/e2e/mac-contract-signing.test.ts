// Holds for the simulated Mac, and for the real one that HERMES_FLEET_TEST_MAC names.
// The scratch keychain joins the search list while these run. Deleting it takes it off again.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { makeIdentity, openContractMac, writePlist } from "../lab/mac/contract.js";
import { output } from "../lab/mac/index.js";

const mac = await openContractMac();
const keychain = `${mac.scratch}/contract.keychain-db`;
const unlock = `security unlock-keychain -p word ${keychain}`;
const bundleId = "test.hermes-fleet.contract";
let sha1: string;

const makeApp = (app: string) => `mkdir -p ${app}/Contents/MacOS ${app}/Contents/Resources
  cp /usr/bin/true ${app}/Contents/MacOS/main; echo one >${app}/Contents/Resources/data
  ${writePlist(`${app}/Contents/Info.plist`, { CFBundleIdentifier: bundleId, CFBundleExecutable: "main" })}`;
const sign = (app: string, identity: string) => `codesign --force --timestamp=none -s ${identity} ${app}`;
const requirementOf = async (app: string) => (await output(mac.run(`codesign -d -r- ${app}`))).trim();

beforeAll(async () => {
  sha1 = (await output(mac.run(`set -e; ${makeIdentity("contract")} echo $sha1`))).trim();
  await output(mac.run(`security create-keychain -p word ${keychain}`));
});

afterAll(async () => {
  await mac.run(`security delete-keychain ${keychain}`);
  await mac.close();
});

describe("a keychain of one's own", () => {
  test("starts off the search list, and locks by itself until told not to", async () => {
    expect(await mac.says("security list-keychains -d user")).toMatch(/^( {4}"\/(?!.*contract).*"\n?)+$/);
    const info = `security show-keychain-info ${keychain}`;
    expect(await mac.says(`${unlock}; ${info}; security set-keychain-settings ${keychain}; ${info}`)).toMatch(
      /" lock-on-sleep timeout=300s\n.*" no-timeout$/,
    );
  });

  test.for([
    ["a wrong password", `security lock-keychain ${keychain}; security unlock-keychain -p wrong ${keychain}`, 51],
    ["a second creation", `security create-keychain -p word ${keychain}`, 48],
    ["a missing keychain", `security unlock-keychain -p word ${mac.scratch}/nothing.keychain-db`, 50],
    ["-i with a failing last line", `echo 'unlock-keychain -p wrong ${keychain}' | security -i`, 51],
    ["-i with a blank line after it", `printf 'unlock-keychain -p wrong ${keychain}\\n\\n' | security -i`, 0],
    ["-i with no final newline", `printf 'unlock-keychain -p wrong ${keychain}' | security -i`, 0],
    ["-i with a quoted password", `echo 'unlock-keychain -p "word" ${keychain}' | security -i`, 0],
  ] as const)("has its own exit status for %s", async ([, script, code]) => {
    expect((await mac.run(script)).code).toBe(code);
  });

  test("imports an identity, which is listed but not as valid", async () => {
    const importing = (password: string) =>
      mac.says(`${unlock}; security import contract.p12 -k ${keychain} -P ${password} -T /usr/bin/codesign; echo $?`);
    expect(await importing("wrong")).toMatch(/^security: SecKeychainItemImport: MAC verification failed.*\n1$/);
    expect(await importing("secret")).toBe("1 identity imported.\n0");
    const find = `security find-identity -p codesigning`;
    expect(await mac.says(`${find} ${keychain}`)).toContain(
      `1) ${sha1.toUpperCase()} "contract" (CSSMERR_TP_NOT_TRUSTED)`,
    );
    expect(await mac.says(`${find} -v ${keychain}; echo $?`)).toBe("     0 valid identities found\n0");
  });

  test("signs only once it is searched, unlocked and has a partition list", async () => {
    const signing = `${sign("Signed.app", sha1)} --keychain ${keychain}`;
    expect(await mac.says(`${makeApp("Signed.app")}${unlock}; ${signing}`)).toMatch(
      /could not be found|no identity found/,
    );
    await output(mac.run(`security list-keychains -d user | xargs security list-keychains -d user -s ${keychain}`));
    expect(await mac.says(`${unlock}; ${signing}`)).toContain("Signed.app: errSecInternalComponent");
    await output(mac.run(`${unlock}; security set-key-partition-list -S apple-tool:,apple: -s -k word ${keychain}`));
    expect(await mac.says(`security lock-keychain ${keychain}; ${signing}`)).toContain("errSecInternalComponent");
    expect((await mac.run(`${unlock}; ${signing} && codesign --verify --strict Signed.app`)).code).toBe(0);
  });

  test("gives every build the same requirement, which pins the certificate", async () => {
    const pinned = new RegExp(`^designated => identifier "${bundleId}" and certificate (leaf|root) = H"${sha1}"$`);
    expect(await requirementOf("Signed.app")).toMatch(pinned);
    await output(mac.run(`echo two >Signed.app/Contents/Resources/data; ${unlock}; ${sign("Signed.app", sha1)}`));
    expect(await requirementOf("Signed.app")).toMatch(pinned);
    expect(await mac.says("codesign -dvv Signed.app")).toMatch(/^Authority=contract$/m);
  });
});

describe("codesign", () => {
  test("ties an ad hoc signature to one build", async () => {
    await output(mac.run(`${makeApp("AdHoc.app")}${sign("AdHoc.app", "-")}`));
    const first = await requirementOf("AdHoc.app");
    expect(first).toMatch(/^# designated => cdhash H"[0-9a-f]{40}"/);
    expect(await mac.says("codesign -dvv AdHoc.app")).toMatch(/^Signature=adhoc$[^]*^TeamIdentifier=not set$/m);
    await output(mac.run(`echo two >AdHoc.app/Contents/Resources/data; ${sign("AdHoc.app", "-")}`));
    expect(await requirementOf("AdHoc.app")).not.toBe(first);
  });

  test.for([
    [
      "a changed resource",
      "echo two >A.app/Contents/Resources/data; codesign --verify A.app",
      1,
      "a sealed resource is missing or invalid",
    ],
    [
      "no signature",
      "codesign --remove-signature A.app; codesign --verify A.app",
      1,
      "code object is not signed at all",
    ],
    ["signing again without --force", "codesign -s - A.app", 1, "is already signed"],
    ["an unmet requirement", `codesign --verify -R='anchor apple generic' A.app`, 3, "failed to satisfy"],
    ["a met requirement", `codesign --verify -R='identifier "${bundleId}"' A.app`, 0, ""],
    ["an unknown identity", sign("A.app", "hermes-fleet-nobody"), 1, "no identity found"],
  ] as const)("answers for %s", async ([, script, code, message]) => {
    const result = await mac.run(`rm -rf A.app; ${makeApp("A.app")}${sign("A.app", "-")} 2>/dev/null; ${script}`);
    expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });
});

test("csreq compiles a requirement and prints it again", async () => {
  const text = `identifier "${bundleId}" and certificate leaf = H"${"ab".repeat(20)}"`;
  const printed = await mac.says(`csreq -r='${text}' -b blob; od -An -tx1 -N4 blob | tr -d ' \\n'; csreq -r blob -t`);
  expect(printed).toBe(`fade0c00${text}`);
});

test("tccutil refuses a bundle id that it does not know", async () => {
  const result = await mac.run("tccutil reset Accessibility test.hermes-fleet.never-installed");
  expect(result).toMatchObject({ code: 64, stderr: expect.stringContaining("No such bundle identifier") });
});
