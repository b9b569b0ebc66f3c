import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import type { Grant } from "../../../components/tcc/host/grants.js";
import { privacyProfile } from "../../../components/tcc/host/profile.js";

const grant = (more: Partial<Grant>): Grant => ({
  client: "app",
  permission: "fullDiskAccess",
  state: "unknown",
  path: "/Applications/Hermes.app",
  requirement: 'identifier "com.nousresearch.hermes" and certificate leaf = H"0a"',
  ...more,
});

test("an awkward requirement reaches a plist parser unchanged", () => {
  const requirement = `certificate leaf[subject.CN] = "Zoë & 李 <it's> $HOME 100%=\`x\`"`;
  const { text } = privacyProfile("studio", [grant({ requirement })]);
  const toJson = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
  const profile = JSON.parse(execFileSync("python3", ["-c", toJson], { input: text, encoding: "utf8" }));
  expect(profile.PayloadUUID).toMatch(/^[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}$/);
  expect(profile.PayloadContent).toMatchObject([
    {
      PayloadType: "com.apple.TCC.configuration-profile-policy",
      Services: { SystemPolicyAllFiles: [{ CodeRequirement: requirement, IdentifierType: "bundleID", Allowed: true }] },
    },
  ]);
});

test.for<[string, Partial<Grant>, string]>([
  ["Screen Recording", { permission: "screenRecording" }, "only a person"],
  ["osascript", { client: "osascript" }, "anyone can run it"],
  ["an app that is not installed", { path: undefined }, "not installed"],
  ["an app that is not signed", { requirement: undefined }, "not signed"],
  ["an identity that anyone can claim", { requirement: 'identifier "com.nousresearch.hermes"' }, "any app could"],
])("leaves out %s, and says why", ([, more, reason]) => {
  expect(privacyProfile("studio", [grant(more)])).toEqual({ leftOut: [expect.stringContaining(reason)] });
});
