import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { endpointOf } from "../../../src/ssh/connect.js";
import { destinationProblem, userOf } from "../../../src/ssh/destination.js";
import { knownHost } from "../../../src/ssh/known-hosts.js";
import { settingsOf } from "../../../src/ssh/settings.js";

const folder = mkdtempSync(join(tmpdir(), "ssh settings "));
let files = 0;
afterAll(() => rmSync(folder, { recursive: true }));

function file(text: string): string {
  const path = join(folder, String(files++));
  writeFileSync(path, text);
  return path;
}

const sshConfig = file(
  "Host studio\r\n  HostName studio.example.net\r\n  Port 2200\r\nHost *\r\n  User configured\r\n",
);

test.each([
  { ssh: "studio", named: undefined },
  { ssh: "ada@studio", named: "ada" },
  { ssh: "ada@corp.example@studio", named: "ada@corp.example" },
  { ssh: "ssh://studio:22", named: undefined },
  { ssh: "ssh://ada@studio:22", named: "ada" },
  { ssh: "ssh://ada%40corp@studio", named: "ada@corp" },
  { ssh: "ssh://ada;fingerprint=x@studio", named: "ada" },
])("$ssh names the account $named, and ssh agrees", async ({ ssh, named }) => {
  expect(userOf(ssh)).toBe(named);
  expect((await endpointOf({ ssh, sshConfig })).user).toBe(named ?? "configured");
  expect((await endpointOf({ ssh, sshConfig, user: "declared" })).user).toBe(named ?? "declared");
});

test.each(["", "-v", "studio -p 22", "studio\n", "stu\u200bdio"])("%j is not a destination", async (ssh) => {
  expect(destinationProblem(ssh)).toBeDefined();
  await expect(endpointOf({ ssh, sshConfig })).rejects.toThrow(/an SSH destination cannot/);
});

test("routes asked for together each get their own answer, though some fail", async () => {
  const routes = [file("Prot 22"), sshConfig, join(folder, "missing"), file("User ada")].map((sshConfig) =>
    endpointOf({ ssh: "studio", sshConfig }).catch((error) => error.problem),
  );
  expect(await Promise.all(routes)).toEqual([
    expect.stringContaining("line 1: Bad configuration option: prot"),
    { hostname: "studio.example.net", port: 2200, user: "configured" },
    expect.stringContaining("No such file"),
    { hostname: "studio", port: 22, user: "ada" },
  ]);
});

describe("known_hosts", () => {
  const key = Buffer.from("the host's key");
  const [same, other] = [key, Buffer.from("another key")].map((blob) => `ssh-ed25519 ${blob.toString("base64")}`);

  test.each([
    { when: "it is in a list of names", text: `a,Box.lan,b ${same} a comment`, fault: undefined },
    { when: "the file has CRLF, tabs and junk", text: `junk\r\n\r\n  box.lan\t${same}\r\n`, fault: undefined },
    { when: "a wildcard covers it", text: `b?x.* ${same}`, fault: undefined },
    { when: "a wildcard excludes it", text: `*.lan,!box.* ${same}`, fault: "unknown" },
    { when: "a dot would have to match a letter", text: `b.x.* ${same}`, fault: "unknown" },
    { when: "its line is commented out", text: `#old,box.lan ${same}`, fault: "unknown" },
    { when: "it is listed for another port", text: `[box.lan]:2200 ${same}`, fault: "unknown" },
    { when: "it is listed only as an authority", text: `@cert-authority box.lan ${same}`, fault: "unknown" },
    { when: "an old key is listed too", text: `box.lan ${other}\nbox.lan ${same}`, fault: undefined },
    { when: "only another key is listed", text: `box.lan ${other}`, fault: "changed" },
    { when: "it is listed and revoked", text: `box.lan ${same}\n@revoked * ${same}`, fault: "revoked" },
    { when: "it is listed without its port", port: 2200, text: `box.lan ${same}`, fault: undefined },
    {
      when: "its port has another key",
      port: 2200,
      text: `box.lan ${same}\n[box.lan]:2200 ${other}`,
      fault: "changed",
    },
    { when: "only port 22 has a key, another", port: 2200, text: `box.lan ${other}`, fault: "unknown" },
  ])("finds the fault $fault in a key when $when", async ({ text, port = 22, fault }) => {
    const config = `Port ${port}\nUserKnownHostsFile none\nGlobalKnownHostsFile "${file("")}" "${file(text)}"`;
    expect(knownHost(await settingsOf({ ssh: "box.lan", sshConfig: file(config) })).faultOf(key)).toBe(fault);
  });

  test("sees a key that is added while the process runs", async () => {
    const known = file("");
    const settings = await settingsOf({ ssh: "box.lan", sshConfig: file(`UserKnownHostsFile "${known}"`) });
    expect(knownHost(settings).faultOf(key)).toBe("unknown");
    writeFileSync(known, `box.lan ${same}`);
    expect(knownHost(settings).faultOf(key)).toBeUndefined();
  });
});
