import { readFileSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { exits, tinyHermes } from "../support/fleet.js";
import { Project } from "../support/project.js";
import { closedPort, SshBench, user } from "../support/sshd.js";

const bench = new SshBench();
const [gate, inner, direct, admin] = [await bench.sshd(), await bench.sshd(), await bench.sshd(), await bench.sshd()];
const stranger = bench.key();
afterAll(() => bench.stop());

const block = (alias, { port }, ...lines) => [...bench.hop(alias, { port }), ...lines];
const logins = ({ log }) => log.filter((line) => line.startsWith("Accepted")).length;
const statuses = ({ json }) => Object.fromEntries(json.keys.map(({ fingerprint, status }) => [fingerprint, status]));
const knownHostsOf = ({ root }) => readFileSync(`${root}/known_hosts`, "utf8");

function projectOf(hosts, { top, known = [] }) {
  const project = new Project();
  onTestFinished(() => project.remove());
  const { sshConfig } = bench.route({ port: direct.port, top, known });
  project.declare({ sshConfig, defaults: { user, platform: "linux-x64", hermes: tinyHermes }, hosts });
  return project;
}

test("hosts, admin logins and jump hosts are trusted together, and never logged in to before", async () => {
  const top = [...block("gate", gate), ...block("inner", inner, "ProxyJump gate"), ...block("ops", admin)];
  const hosts = {
    inner: { ssh: "inner" },
    box: { ssh: "box", admin: "ops" },
    bare: { ssh: "box", user: "not-made-yet" },
  };
  const project = projectOf(hosts, { top, known: [admin.known] });

  const asked = await exits(1, project.fleet("trust"));
  expect(asked.stderr).toContain(gate.hostKey.fingerprint);
  expect(asked.stderr).toContain("add --yes");
  expect(() => knownHostsOf(project)).toThrow("ENOENT");
  expect([gate, inner, direct].map(logins)).toEqual([0, 0, 0]);

  expect(statuses(await exits(0, project.json("trust", "--yes")))).toEqual({
    [gate.hostKey.fingerprint]: "new",
    [inner.hostKey.fingerprint]: "new",
    [direct.hostKey.fingerprint]: "new",
    [admin.hostKey.fingerprint]: "copied",
  });
  const written = knownHostsOf(project);
  expect(written.trim().split("\n").sort()).toEqual([gate, inner, direct, admin].map(({ known }) => known).sort());

  // These servers have a home folder that was not declared, which only a login can find out.
  const { hosts: checked } = await project.json("drift", "--host", "inner,box");
  for (const { problem } of [checked.inner, checked.box]) expect(problem).toContain("its home is");
  expect((await exits(0, project.fleet("trust"))).stdout).toContain("4 kept");
  expect(knownHostsOf(project)).toBe(written);
});

test("a hop in a proxy command is trusted too, and a host that is off holds up no other", async () => {
  const { sshConfig } = bench.route({ port: gate.port });
  const proxied = block("inner", inner, `ProxyCommand ssh -F ${sshConfig} -W %h:%p box`);
  const top = [...proxied, ...block("off", { port: await closedPort() })];
  const project = projectOf({ inner: { ssh: "inner" }, off: { ssh: "off" } }, { top });
  const { json } = await exits(1, project.json("trust", "--yes"));
  expect(json.problems).toEqual([{ host: "off", problem: expect.stringContaining("Could not connect") }]);
  expect(knownHostsOf(project)).toBe(`${gate.known}\n${inner.known}\n`);
});

test("a changed key is replaced only when asked for by name, and a revoked one never", async () => {
  const project = projectOf({ box: { ssh: "box" } }, {});
  const before = `# ours\r\nother,[127.0.0.1]:${direct.port} ${stranger.public}\r\n`;
  project.write("known_hosts", before);
  expect(statuses(await exits(1, project.json("trust", "--yes")))).toEqual({ [direct.hostKey.fingerprint]: "changed" });
  expect(knownHostsOf(project)).toBe(before);

  await exits(0, project.fleet("trust", "--yes", "--replace-changed"));
  expect(knownHostsOf(project)).toBe(`# ours\nother ${stranger.public}\n${direct.known}\n`);

  project.write("known_hosts", `@revoked ${direct.known}\n`);
  expect((await exits(1, project.fleet("trust", "--yes", "--replace-changed"))).stdout).toContain("is revoked");
  expect(knownHostsOf(project)).toBe(`@revoked ${direct.known}\n`);
});
