// Sandboxes on hosts that are awkward, changed by hand, or unable to enforce one. Each test continues from the one before.
import { expect, test } from "vitest";
import { applyTo, driftOn, refusalOf, roundTripsOfDrift, statusNow, targetNamed } from "../support/direct.js";
import { gatewayUnit, read, runOf, useFleet } from "../support/fleet.js";
import { inside } from "../support/sandbox.js";

const fleet = useFleet({ hosts: 2 });
const findingsOn = async ({ name }) =>
  (await statusNow(targetNamed(fleet.project, name))).findings.filter(({ topic }) => topic === "sandbox");
/** Whether the running gateway could write the path. */
const isOpen = async (host, path) =>
  (await host.run(`[ -w /proc/$(systemctl --user show -P MainPID ${gatewayUnit})/root/home/agent/${path} ]`)).code ===
  0;

test("a host is guarded by default, its login still reads .profile, and drift takes one round trip", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await read(host, "echo 'export FROM_PROFILE=yes' >>.profile");
  await applyTo(project, host);
  expect(await findingsOn(host)).toEqual([]);
  expect([await isOpen(host, ".bashrc"), await isOpen(host, ".gitconfig")]).toEqual([false, true]);
  expect(await read(host, "bash -lc 'echo $FROM_PROFILE'")).toBe("yes");
  expect(await roundTripsOfDrift(project, host)).toBe(1);
  const rename = `python3 -c 'import os; open("x", "w"); os.rename("x", ".config/x"); os.rename(".config/x", ".local/x")'`;
  expect(await inside(host, rename)).toMatchObject({ code: 0, stderr: "" });
});

test("a start-up file that a person replaces is drift, and an apply protects it again without a restart", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const run = await runOf(host);
  await read(
    host,
    "sed -i '$a # mine' .bashrc && mv .profile my-profile && cp my-profile kept && rm my-profile && ln -s ~/kept .profile",
  );
  expect((await driftOn(project, host)).changes.map(({ key }) => key).sort()).toEqual([
    "/home/agent/.bashrc",
    "/home/agent/.profile",
  ]);
  expect(await findingsOn(host)).toMatchObject([{ text: expect.stringContaining("not wholly confined") }]);

  await applyTo(project, host);
  expect([await isOpen(host, ".bashrc"), await isOpen(host, "kept"), await runOf(host)]).toEqual([false, false, run]);
  expect((await driftOn(project, host)).status).toBe("clean");
});

test("so does the repair of our own command", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const run = await runOf(host);
  await read(host, "echo '# mine' >>.local/bin/hermes");
  await applyTo(project, host);
  expect([await isOpen(host, ".local/bin/hermes"), await runOf(host)]).toEqual([false, run]);
});

test("a listed path that is a link into our folder is refused by name, and awkward paths stay text", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const run = await runOf(host);
  await read(host, "ln -s .hermes-fleet/manifests work");
  for (const list of ["write", "read"]) {
    project.inventory.hosts.h1.sandbox = { [list]: ["~/work"] };
    expect(await refusalOf(project, host)).toMatch(/\/home\/agent\/work is a link that leads to .*\.hermes-fleet/);
  }
  expect(await runOf(host)).toBe(run);

  const awkward = `a b'c"d %h %t $HOME $(touch made) \\x é`;
  project.inventory.hosts.h1.sandbox = { write: [`~/${awkward}`] };
  await applyTo(project, host);
  expect(await inside(host, 'cd ~/a\\ b* && touch file && basename "$PWD"')).toMatchObject({ stdout: `${awkward}\n` });
  expect((await inside(host, "touch ~/elsewhere")).stderr).toContain("Read-only file system");
  expect(await read(host, "ls ~/a\\ b*; find ~ -name made")).toBe("file");
  expect(await findingsOn(host)).toEqual([]);
});

test("a host without user namespaces refuses a declared sandbox, and serves unconfined by default", async () => {
  const { project, hosts } = fleet;
  const host = hosts[1];
  // The limit belongs to this lab host's own user namespace.
  const allow = (count) =>
    host.root(`unshare -m sh -ec 'mount -t proc proc /mnt; echo ${count} >/mnt/sys/user/max_user_namespaces'`);
  expect(await allow(0)).toMatchObject({ code: 0 });
  const remedy = /user.max_user_namespaces is 0[^]*as root, put user.max_user_namespaces=15000/;

  project.inventory.hosts.h2.sandbox = "guarded";
  expect(await refusalOf(project, host)).toMatch(remedy);
  expect(await read(host, "ls -d .hermes .hermes-fleet/releases 2>/dev/null || true")).toBe("");

  delete project.inventory.hosts.h2.sandbox;
  expect((await applyTo(project, host)).notes).toContainEqual(expect.stringMatching(/will not be confined/));
  expect((await statusNow(targetNamed(project, "h2"))).status).toBe("serving");
  expect(await findingsOn(host)).toMatchObject([{ level: "warning", text: expect.stringMatching(remedy) }]);
  expect((await driftOn(project, host)).status).toBe("clean");

  await allow(1000);
  await read(host, `systemctl --user restart ${gatewayUnit}`);
  await expect.poll(() => findingsOn(host), { timeout: 10_000 }).toEqual([]);
  expect(await isOpen(host, ".bashrc")).toBe(false);
});

test("off takes the launcher away", async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts.h1.sandbox = "off";
  await applyTo(project, hosts[0]);
  expect(await isOpen(hosts[0], ".bashrc")).toBe(true);
  expect(await read(hosts[0], "ls .hermes-fleet")).not.toContain("sandbox");
});
