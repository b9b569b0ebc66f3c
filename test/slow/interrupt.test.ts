// Ctrl-C, which a terminal sends to the whole process group.
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { exits, read, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 2 });
const soon = { timeout: 120_000, interval: 300 };
const started = [];

function start(...args) {
  started.push(fleet.project.start(join(checkout, "bin/hermes-fleet.js"), args));
  return started.at(-1);
}

afterAll(() => {
  for (const { child } of started)
    if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, "SIGKILL");
});

test("during up, the host in hand is finished, the next is not begun, and the report says so", async () => {
  const { project, hosts } = fleet;
  // The canary's gateway cannot start until the file is gone, which holds the change open.
  await read(hosts[0], "touch ~/hold");
  const waits = "/bin/sh -c 'while [ -e ~/hold ]; do touch ~/held; sleep 0.2; done'";
  Object.assign(project.inventory.hosts.h1, {
    canary: true,
    rollout: { soak: "0s" },
    gateway: { systemd: { Service: { ExecStartPre: waits } } },
  });
  project.declare();

  const run = start("up", "--yes");
  await expect.poll(() => read(hosts[0], "ls"), soon).toContain("held");
  process.kill(-run.child.pid, "SIGINT");
  await read(hosts[0], "rm ~/hold");
  const { stdout } = await exits(1, run.finished);
  expect(stdout).toMatch(/^h1: changed$[^]*^h2: skipped$/m);
  expect(await read(hosts[0], "ls ~/.hermes-fleet")).not.toMatch(/lock|transaction/);
  expect(await read(hosts[1], "ls -A")).not.toContain(".hermes");

  const { hosts: again } = await exits(0, project.json("up", "--yes"));
  expect([again.h1.status, again.h2.status]).toEqual(["unchanged", "changed"]);
});

test.each(["drift", "status"])("%s just ends, even while a host is slow to answer", async (command) => {
  const [host] = fleet.hosts;
  // The next login waits for as long as the file is there.
  const stall = "if mv ~/stall ~/stalled 2>/dev/null; then while [ -e ~/stalled ]; do sleep 0.2; done; fi";
  await read(host, `sed -i '1i ${stall}' ~/.bashrc; touch ~/stall`);
  const run = start(command);
  await expect.poll(async () => (await host.root("ls /home/agent")).stdout, soon).toContain("stalled");
  process.kill(-run.child.pid, "SIGINT");
  expect((await run.finished).output).toBe("");
  expect(run.child.signalCode).toBe("SIGINT");
  await read(host, "rm ~/stalled");
});
