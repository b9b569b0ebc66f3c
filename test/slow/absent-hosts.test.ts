// Plain `pulumi up`, with no flag or variable that would make the engine carry on after a failure.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { exits, read, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 6 });
const up = () => fleet.project.pulumi("up", "--yes", "--skip-preview", "--parallel", "2");
const statuses = async () => (await fleet.project.json("drift")).json.hosts.map(({ status }) => status);
const allBut = (index, status) => fleet.hosts.map((_, each) => (each === index ? status : "clean"));

async function expectFailureNaming(name, run) {
  const { code, output } = await run;
  expect(code, output).not.toBe(0);
  expect(output).toContain(`Not applied: ${name}.`);
  return output;
}

beforeAll(() => exits(0, fleet.project.fleet("env")));

test("on a first up, the rest converge and the run fails naming the absent host", async () => {
  await fleet.hosts[0].powerOff();
  await expectFailureNaming("h1", fleet.project.pulumi("up", "--yes"));
  expect(await statuses()).toEqual(allBut(0, "unreachable"));
});

test("on a change, the same; and the host that has returned catches up", async () => {
  const { project, hosts } = fleet;
  await Promise.all([hosts[0].powerOn(), hosts[1].powerOff()]);
  project.inventory.defaults.config.model.default = "second";
  project.declare();
  await expectFailureNaming("h2", up());
  expect(await statuses()).toEqual(allBut(1, "unreachable"));
});

test("with nothing to change, the run still fails, and the host stays in the stack", async () => {
  const { project, hosts } = fleet;
  await hosts[1].powerOn();
  await exits(0, up());
  await hosts[2].powerOff();
  await expectFailureNaming("h3", up());
  expect((await project.pulumi("stack", "export")).stdout).toContain("HermesHost::h3");
  await hosts[2].powerOn();
});

test("a host that vanishes in the middle of a change undoes it at boot, and catches up later", async () => {
  const { project, hosts } = fleet;
  const host = hosts[3];
  // Its gateway cannot start until the file is gone, which holds the change open.
  await read(host, "touch ~/hold");
  const waits = "/bin/sh -c 'while [ -e ~/hold ]; do touch ~/held; sleep 0.2; done'";
  project.inventory.hosts.h4.gateway = { systemd: { Service: { ExecStartPre: waits } } };
  project.inventory.hosts.h4.env = project.inventory.hosts.h5.env = { THIRD: "1" };
  project.declare();

  const run = up();
  await expect.poll(() => read(host, "ls"), { timeout: 120_000, interval: 500 }).toContain("held");
  await host.powerOff({ hard: true });
  await expectFailureNaming("h4", run);

  await host.powerOn();
  await expect.poll(async () => (await project.json("status", "--host", "h4")).code, { timeout: 60_000 }).toBe(0);
  expect(await read(host, "rm ~/hold; cat ~/.hermes/.env ~/.config/systemd/user/*.service")).not.toMatch(
    /THIRD|hold|guard/,
  );
  expect(await statuses()).toEqual(allBut(3, "drifted"));
});

test("a host whose key has changed is sent nothing, and the fingerprint is shown", async () => {
  const { project, hosts, lab } = fleet;
  const knownHosts = join(lab.dir, "known_hosts");
  const [first, ...rest] = readFileSync(knownHosts, "utf8").split("\n");
  writeFileSync(knownHosts, [first.replace(/ .*/, / .*/.exec(rest[0])[0]), ...rest].join("\n"));
  project.inventory.hosts.h1.env = { NEVER_SENT: "1" };
  project.declare();

  const output = await expectFailureNaming("h1", up());
  const fingerprint = /SHA256:\S+/.exec(
    (await hosts[0].root("ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key")).stdout,
  )[0];
  expect(output).toContain(fingerprint);
  expect((await hosts[0].root("cat /home/agent/.hermes/.env")).stdout).not.toContain("NEVER_SENT");
  expect(await statuses()).toEqual(allBut(0, "unchecked"));
});
