import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { hermesReleases } from "../lab/index.js";
import { makeCertificate } from "../support/certificate.js";
import { appPath, keychain, publish, requirementOf, signerOf } from "../support/desktop.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { traceFlags } from "../support/exec-trace.js";
import { exits, read, tinyHermes } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{}, { arch: "x64", developerTools: false, administrator: false, sh: "dash" }] });
const pinned = (version: keyof typeof hermesReleases) => ({
  version,
  method: "installer",
  commit: hermesReleases[version].commit,
});
let project;

beforeAll(() => {
  project = fleet.project;
});

afterEach(() => expect(fleet.macs.flatMap((mac) => mac.dialogs())).toEqual([]));

/** The arguments of every program that the Mac starts during `work`. Its launchd starts each SSH session. */
async function programsStartedOn(mac, work: () => Promise<unknown>): Promise<string> {
  const pidOf = (...args: string[]) => execFileSync("pgrep", args, { encoding: "utf8" }).trim();
  const launchd = pidOf("-P", pidOf("-of", `boot.py ${mac.dir}/`));
  const file = `${mac.dir}/trace`;
  const strace = spawn("strace", [...traceFlags(file), "-p", launchd], { stdio: ["ignore", "ignore", "pipe"] });
  await once(strace.stderr, "data");
  await work().finally(() => strace.kill());
  await once(strace, "close");
  return readFileSync(file, "utf8");
}

describe("an Intel Mac with no developer tools", () => {
  let mac, spec;
  beforeAll(() => {
    [mac, spec] = [fleet.macs[1], project.inventory.hosts.m2];
  });

  test("is refused upstream's installer, and installs from PyPI", async () => {
    spec.hermes = pinned("0.19.0");
    expect(await refusalOf(project, mac)).toContain("xcode-select --install");
    spec.hermes = tinyHermes;
    await applyTo(project, mac);
    expect(await read(mac, "~/.local/bin/hermes --version")).toContain(tinyHermes.version);
  });

  test.for([
    ["an arm64 app", { arch: "arm64" }, {}, "built for arm64, and this Mac is x86_64"],
    ["an app with no signature", { signature: "none" }, {}, "signature is missing or broken"],
    ["another developer's app", {}, { teamId: "OTHERTEAM1" }, "not signed by team OTHERTEAM1"],
    ["another app", { bundleId: "com.example.setup", format: "dmg" }, {}, "not the Hermes desktop app"],
    ["a folder that it may not write", {}, { folder: "/Applications" }, "may not write to /Applications"],
  ] as const)("refuses %s", async ([, app, more, message]) => {
    spec.desktop = { x64: await publish(mac, app), ...more };
    expect(await refusalOf(project, mac)).toContain(message);
    expect(await read(mac, "hdiutil info; ls -d /Applications/* ~/Applications/* 2>/dev/null || true")).toBe("");
  });

  test("refuses a download with another hash", async () => {
    spec.desktop = { x64: { ...(await publish(mac)), sha256: "0".repeat(64) } };
    expect(await refusalOf(project, mac)).toContain("not the declared 0000");
  });

  test("signs with the fleet's certificate, which it gets back if it is deleted", async () => {
    const { certificate, key, sha1 } = makeCertificate("Example Fleet");
    project.write("certificate.pem", `\uFEFF${certificate.replaceAll("\n", "\r\n")}`);
    project.write("key.pem", key);
    const from = (file: string) => ({ secret: { file } });
    spec.signing = { name: "Example Fleet", certificate: from("certificate.pem"), key: from("key.pem") };
    spec.desktop = { x64: await publish(mac, { signature: "ad-hoc", arch: "universal" }) };
    await mac.makeApp(`${mac.home}/Applications/Hermes.app`, { version: "0.1.0" });
    const started = await programsStartedOn(mac, () => applyTo(project, mac));
    expect(started).toContain('["security", "-i"]');
    expect(started).not.toContain(key.split("\n")[2]);
    // The passwords of the keychain and of the PKCS#12 file are each 48 hex digits.
    expect((await mac.root("cat /var/db/hermes-fleet/signing.*")).stdout.trim()).toMatch(/^[0-9a-f]{48}$/);
    expect(started).not.toMatch(/\b[0-9a-f]{48}\b/);
    expect(await requirementOf(mac)).toContain(`certificate root = H"${sha1}"`);
    expect(await read(mac, "cat ~/.hermes-fleet/saved/Hermes.app.*/Contents/Resources/app.asar")).toContain("0.1.0");
    expect(await read(mac, "grep -rl 'PRIVATE KEY' ~/.hermes-fleet/signing ~/.hermes-fleet/*.jsonl || true")).toBe("");

    await read(mac, `rm ${keychain}`);
    expect((await driftOn(project, mac)).changes).toMatchObject([{ kind: "signing", cause: "edited" }]);
    await applyTo(project, mac);
    expect(await signerOf(mac)).toBe(sha1);
  });

  test("keeps its certificate when offered one that cannot sign", async () => {
    const sha1 = await signerOf(mac);
    const { certificate, key } = makeCertificate("Example Fleet", { usage: "keyEncipherment" });
    project.write("unfit.pem", key + certificate);
    const { signing } = spec;
    const unfit = { secret: { file: "unfit.pem" } };
    spec.signing = { ...signing, certificate: unfit, key: unfit };
    expect(await refusalOf(project, mac)).toContain("cannot sign code");
    spec.signing = signing;
    expect(await signerOf(mac)).toBe(sha1);
  });

  test("never signs a notarized app again", async () => {
    spec.desktop = { x64: await publish(mac, { format: "dmg" }), teamId: "EXAMPLE123" };
    await applyTo(project, mac);
    expect(await read(mac, `spctl -a -vv ${appPath} 2>&1`)).toContain("source=Notarized Developer ID");
    expect((await driftOn(project, mac)).status).toBe("clean");
  });

  test("loses the app when that is no longer declared, but never the certificate", async () => {
    const sha1 = await signerOf(mac);
    delete spec.desktop;
    delete spec.signing;
    await applyTo(project, mac);
    expect([await read(mac, "ls ~/Applications"), await signerOf(mac)]).toEqual(["", sha1]);
  });
});

describe("an Apple silicon Mac", () => {
  let mac, spec;
  beforeAll(() => {
    [mac, spec] = [fleet.macs[0], project.inventory.hosts.m1];
  });
  const python = () => read(mac, "readlink -f ~/.hermes-fleet/current/python");

  test("gets an identity and a signed app from the components alone", async () => {
    const args = { ssh: "m1", user: mac.user, admin: mac.admin, platform: mac.platform, sshConfig: fleet.sshConfig };
    const bundle = await publish(mac, { signature: "ad-hoc" });
    project.write(
      "stacks/index.js",
      `import { DesktopApp } from "../node_modules/hermes-fleet/dist/components/tcc/desktop-component.js";
      import { TccIdentity } from "../node_modules/hermes-fleet/dist/components/tcc/identity-component.js";
      const mac = ${JSON.stringify(args)};
      const identity = new TccIdentity("m1", mac);
      new DesktopApp("m1", { ...mac, arm64: ${JSON.stringify(bundle)}, sign: true }, { dependsOn: identity });`,
    );
    project.write("state/.gitkeep", "");
    await exits(0, project.pulumi("stack", "init", "parts"));
    await exits(0, project.pulumi("up", "--yes", "--skip-preview"));
    expect(await requirementOf(mac)).toContain(await signerOf(mac));
    await exits(0, project.pulumi("preview", "--expect-no-changes"));
    await exits(0, project.pulumi("destroy", "--yes", "--skip-preview"));
    expect(await read(mac, "ls ~/Applications")).toBe("");
  });

  test("keeps the gateway's Python through updates by either method, though uv would now choose another", async () => {
    await read(
      mac,
      "mkdir -p ~/first/bin; cp /System/Python/bin/python3.11 ~/first/bin; ln -s /System/Python/lib ~/first",
    );
    const first = `${mac.home}/first/bin`;
    spec.hermes = { installEnv: { PATH: `${first}:/usr/bin:/bin:/usr/sbin:/sbin`, UV_PYTHON_PREFERENCE: "system" } };
    await applyTo(project, mac);
    expect(await python()).toBe(`${first}/python3.11`);

    for (const hermes of [{ version: "0.19.902" }, pinned("0.19.0")]) {
      spec.hermes = hermes;
      await applyTo(project, mac);
      expect(await python()).toBe(`${first}/python3.11`);
    }
  });

  test("builds the app from source with the installer of 0.22, and signs it", async () => {
    const built = `${mac.home}/built/Hermes.app`;
    await mac.makeApp(built, { signature: "ad-hoc", version: "0.22.2" });
    spec.hermes = { ...pinned("0.22.2"), installEnv: { ...fleet.index.installEnv, PREBUILT_APP: built } };
    Object.assign(spec, { desktop: { build: true }, signing: true });
    const { notes } = await applyTo(project, mac);
    expect(notes).toContainEqual(expect.stringContaining("may need another Python"));
    expect(await requirementOf(mac)).toContain(await signerOf(mac));
    expect(await read(mac, "cat ~/.zshrc ~/.zprofile 2>/dev/null || true")).not.toContain("Hermes");
    expect((await driftOn(project, mac)).status).toBe("clean");
  });
});
