// This year's Linux: OpenSSH that penalises failed logins, Python 3.14 alone, uutils, sudo-rs. Each test continues from the one before.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { ask, output } from "../lab/index.js";
import { applyTo, refusalOf } from "../support/direct.js";
import { apiKey, exits, read, realHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ newer: true });
const asRoot = async (script) => (await output(fleet.hosts[0].root(`set -e\n${script}`))).trim();
const failedLogins = async () =>
  Number(await asRoot("journalctl -u ssh | grep -cE '(closed by|from) (invalid|authenticating) user' || true"));
const forgive = () => asRoot("systemctl restart ssh");
const run = (code: number, ...args: string[]) => (fleet.project.declare(), exits(code, fleet.project.json(...args)));

beforeAll(async () => {
  expect(await asRoot("mv --version; sudo --version; python3 --version")).toMatch(/uutils[^]*sudo-rs[^]*Python 3\.14/);
  fleet.project.inventory.hosts.h1.admin = "ops@h1";
});

test("with no uv and only Python 3.14, doctor and an apply say so, and apt is not run", async () => {
  await asRoot("mv /usr/local/bin/uv /srv/");
  const problem = /this system's is 3\.14[^]*install uv/;
  expect((await fleet.project.declare(), await fleet.project.fleet("doctor")).stdout).toMatch(problem);
  expect(await refusalOf(fleet.project, fleet.hosts[0])).toMatch(problem);
  await asRoot("mv /srv/uv /usr/local/bin/; ln -s /opt/python3.11/bin/python3.11 /usr/local/bin/");
});

test("three new accounts on one machine are made without locking the controller out", async () => {
  const { hosts } = fleet.project.inventory;
  await asRoot("mkdir /etc/uv; install -m 644 ~agent/.config/uv/uv.toml /etc/uv/");
  for (const [index, user] of ["ann", "ben", "cat"].entries()) {
    hosts[user] = { ssh: "h1", user, admin: "ops@h1", env: { API_SERVER_PORT: `${8650 + index}` } };
  }
  await run(0, "preview");
  expect(await failedLogins()).toBe(1);
  await run(0, "up", "--yes");
  expect(await failedLogins()).toBe(2);
  await run(0, "drift");
  fleet.project.inventory.removed = ["ann", "ben", "cat"];
  for (const user of fleet.project.inventory.removed) delete hosts[user];
  await run(0, "up", "--yes");
});

test("a penalty is named, and is not taken for a laptop that is away", async () => {
  const [host] = fleet.hosts;
  fleet.project.inventory.hosts.h1.mayBeAway = true;
  while ((await host.run("true")).code === 0) await host.run("true", { user: "nobody-here" });
  const { hosts } = await run(3, "drift").finally(forgive);
  expect(hosts.h1.problem).toMatch(/turning this machine away[^]*PerSourcePenalties/);
});

test("an account that is barred after its key was accepted, as Remote Login does it, is not away either", async () => {
  await asRoot("cp /etc/pam.d/sshd /srv/; sed -i '1i account requisite pam_deny.so' /etc/pam.d/sshd");
  const { sshConfig } = fleet.project.inventory;
  onTestFinished(async () => {
    fleet.project.inventory.sshConfig = sshConfig;
    await asRoot("cp /srv/sshd /etc/pam.d/");
  });
  // With the second, the login is left to the system's ssh.
  for (const option of ["", "RevokedHostKeys /dev/null"]) {
    fleet.project.write("ssh_config", `${option}\nInclude ${sshConfig}\n`);
    fleet.project.inventory.sshConfig = `${fleet.project.root}/ssh_config`;
    const { hosts } = await run(3, "drift").finally(forgive);
    expect(hosts.h1.problem).toMatch(/after the key had been accepted[^]*Remote Login/);
  }
});

test("real Hermes answers in its sandbox; a hand edit is repaired; backup, restore, rollback and stop work", async () => {
  const [{ project }, [host]] = [fleet, fleet.hosts];
  Object.assign(project.inventory.defaults, { hermes: realHermes, rollout: { proveKeys: true }, sandbox: "guarded" });
  await applyTo(project, host);
  await read(host, "echo monday >.hermes/memories/MEMORY.md; sed -i s/mock/other/ .hermes/config.yaml");
  await run(2, "drift");
  await run(0, "up", "--yes");
  await run(0, "backup", "--to", "archives");
  await read(host, "echo tuesday >.hermes/memories/MEMORY.md");
  await run(
    0,
    "restore",
    await read(host, "ls -t .hermes-fleet/backups | grep 'zip$' | head -n 1"),
    "--host",
    "h1",
    "--yes",
  );
  expect(await read(host, "cat .hermes/memories/MEMORY.md")).toBe("monday");

  project.inventory.defaults.config.agent = { max_turns: 7 };
  await applyTo(project, host);
  for (const command of ["rollback", "stop", "start", "audit"]) await run(0, command);
  expect(await ask(host, { key: apiKey, text: "hello" })).toContain("heard: hello");
}, 600_000);
