import { expect, test } from "vitest";
import { declare } from "../../../components/declare.js";
import { box, complaints, load } from "../inventory/project.js";

const sha256 = "a".repeat(64);
const bundle = (file: string) => `{ url: "https://example.net/${file}", sha256: ${sha256} }`;
const mac = (keys: string, arch = "arm64") => box(`platform: darwin-${arch}\n${keys}`);
const declared = (inventory: string) => declare(load(inventory).hosts[0].spec);
const shellFiles = (inventory: string) =>
  Object.values(declared(inventory).keys!).find((keys) => keys["terminal.shell_init_files"])?.[
    "terminal.shell_init_files"
  ];
const fromInstaller = `method: installer, commit: ${"c".repeat(40)}`;
const headless = "domain: system\nadmin: ops@box\n";

test.for([
  ["the bootstrapper on Intel", mac(`desktop: { x64: ${bundle("Hermes-Setup.dmg")} }`, "x64"), "only on Apple silicon"],
  ["no bundle for this Mac", mac(`desktop: { arm64: ${bundle("a.zip")} }`, "x64"), "because this Mac is darwin-x64"],
  ["a bundle with no hash", mac("desktop: { arm64: { url: /a.zip } }"), "sha256"],
  ["a build with no source", mac("desktop: { build: true }"), "needs hermes.method: installer"],
  ["a certificate with no key", mac("signing: { certificate: { secret: { env: A } } }"), "is needed with certificate"],
  ["a key in the inventory", mac("signing: { certificate: { secret: { env: A } }, key: abc }"), "signing.key"],
  ["a short hash to replace", mac("signing: { replace: abc }"), "40 hex digits"],
  ["two identities", mac("signing: true\nconfig: { desktop: { macos_signing_identity: Mine } }"), "is set by signing"],
  ["a grant that does not exist", mac("grants: { app: [fullDisk] }"), "fullDiskAccess"],
  ["a signing key that the agent could use", mac("signing: true"), "set admin, so that root keeps it"],
  ["signing on Linux", box("signing: true"), "applies only to Macs"],
  ["browser tools from PyPI", box("hermes: { browser: true }"), "has no effect with method: pypi"],
  ["an option as a branch", box(`hermes: { ${fromInstaller}, branch: --force }`), "must be the name of a branch"],
  ["the driver with no desktop", mac(`${headless}hermes: { ${fromInstaller}, computerUse: true }`), "domain: gui"],
  ["its grants with no desktop", mac(`${headless}grants: { computerUse: [accessibility] }`), "domain: gui"],
  [
    "its toolset with no desktop",
    mac(`${headless}config: { platform_toolsets: { cli: [computer_use] } }`),
    "domain: gui",
  ],
])("check refuses %s", ([, inventory, message]) => {
  expect(complaints(inventory).join("\n")).toContain(message);
});

test("each Mac gets the bundle of its own architecture", () => {
  const both = `desktop: { arm64: ${bundle("arm.zip")}, x64: ${bundle("intel.zip")} }`;
  expect(["arm64", "x64"].map((arch) => declared(mac(both, arch)).desktop?.url)).toEqual([
    "https://example.net/arm.zip",
    "https://example.net/intel.zip",
  ]);
});

test("computer use implies its two grants", () => {
  expect(declared(mac(`hermes: { ${fromInstaller}, computerUse: true }`)).grants).toEqual({
    computerUse: ["accessibility", "screenRecording"],
  });
});

test("zsh's files are a default on Macs alone, which the operator's own setting replaces", () => {
  expect(shellFiles(mac("signing: true\nsandbox: guarded"))).toEqual(
    expect.arrayContaining(["~/.profile", "~/.zprofile", "~/.zshrc"]),
  );
  expect(shellFiles(mac("config: { terminal: { shell_init_files: [] } }"))).toEqual([]);
  expect(shellFiles(mac("config: { terminal: { auto_source_bashrc: false } }"))).toBeUndefined();
  expect(shellFiles(box("canary: true"))).toBeUndefined();
});

test("the profiles' jobs runner is started by osascript, and so may reach the local network", () => {
  const { services } = declared(mac("profiles: { coder: { jobs: { news: { schedule: every 1h, prompt: Read. } } } }"));
  expect(services!["ai.hermes.fleet.jobs"]!.definition).toContain("/usr/bin/osascript");
});

test.each([
  ["signing: true\ngrants: { gateway: [fullDiskAccess] }", true],
  ["signing: true\ngrants: { app: [fullDiskAccess] }", false],
  ["grants: { gateway: [fullDiskAccess] }", false],
  ["signing: true\ndomain: system\ngrants: { gateway: [fullDiskAccess] }", false],
])("with %j, that the gateway runs under an app of its own is %s", (keys, hasApp) => {
  const { services, gatewayApp } = declared(mac(`admin: ops@box\n${keys}`));
  const { definition } = services!["ai.hermes.fleet.gateway"]!;
  expect([gatewayApp !== undefined, definition.includes("Hermes Gateway.app")]).toEqual([hasApp, hasApp]);
});
