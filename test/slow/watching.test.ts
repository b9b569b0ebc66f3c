import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { output } from "../lab/index.js";
import { apiKey, exits, gatewayUnit, read, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const status = () => fleet.project.json("status");
const onHost = (script) => read(fleet.hosts[0], script);
const restart = `systemctl --user restart ${gatewayUnit}`;
const unit = `~/.config/systemd/user/${gatewayUnit}`;

async function becomes(state) {
  let last;
  await expect
    .poll(async () => (last = await status()).hosts.h1.status, { timeout: 60_000, interval: 500 })
    .toBe(state);
  return last;
}

beforeAll(() => exits(0, fleet.project.fleet("up", "--yes")));

test.each([
  {
    state: "draining",
    damage: "echo {} >~/.hermes/.drain_request.json",
    repair: "rm ~/.hermes/.drain_request.json",
    reason: "0 in flight",
  },
  {
    state: "disconnected",
    damage: `echo API_SERVER_KEY=short >>~/.hermes/.env; ${restart}`,
    repair: `sed -i '$d' ~/.hermes/.env; ${restart}`,
    reason: "api_server is retrying: failed to connect",
  },
  {
    state: "self-parked",
    damage: `echo API_SERVER_PORT=22 >>~/.hermes/.env; ${restart}`,
    repair: `sed -i '$d' ~/.hermes/.env; ${restart}`,
    reason: "Port 22 already in use",
  },
  {
    state: "crash-looping",
    damage: `echo API_SERVER_PORT=none >>~/.hermes/.env; ${restart}`,
    repair: `sed -i '$d' ~/.hermes/.env; ${restart}`,
    reason: "it exited with 1",
  },
  {
    state: "unloaded",
    damage: `systemctl --user stop ${gatewayUnit}; mv ${unit} ~/unit; systemctl --user daemon-reload`,
    repair: `mv ~/unit ${unit}; systemctl --user daemon-reload; ${restart}`,
    reason: "nothing keeps it running",
  },
])("status tells a gateway that is $state from the rest, and fails", async ({ state, damage, repair, reason }) => {
  await onHost(damage);
  const { code, hosts } = await becomes(state);
  expect([code, hosts.h1.gateways[0].reason]).toEqual([1, expect.stringContaining(reason)]);
  await onHost(repair);
  expect((await becomes("serving")).code).toBe(0);
});

test("a gateway that serves while its logs fill the disk fails, and the operator is told", async () => {
  const { project, hosts } = fleet;
  const logs = "/home/agent/.hermes/logs";
  const told = join(project.root, "told");
  const notify = ["--notify", 'echo "$HERMES_FLEET_COMMAND $HERMES_FLEET_EXIT_CODE" >told; cat >>told; echo sent'];
  await output(hosts[0].root(`mount -t tmpfs -o size=16m,mode=777 none ${logs}`));
  await exits(0, project.fleet("status", ...notify));
  expect(existsSync(told)).toBe(false);

  await onHost(`head -c 15M /dev/zero >${logs}/errors.log`);
  const { stdout, stderr, hosts: found } = await exits(1, project.json("status", ...notify));
  const text = `low on disk: 1 MB free of 16 MB on ${logs}; Hermes's logs take 15 MB`;
  expect(found.h1).toMatchObject({ status: "serving", findings: [{ topic: "disk", level: "failing", text }] });
  expect([readFileSync(told, "utf8"), stderr]).toEqual([`status 1\n${stdout}`, "sent\n"]);
  expect((await exits(1, project.fleet("status", "--format", "junit"))).stdout).toContain('failures="1"');
  await output(hosts[0].root(`umount ${logs}`));
});

test("drift exits alike in every format, tells an edit from a pending change, and shows a failed notice", async () => {
  const { project } = fleet;
  await onHost(`sed -i 's/"mock"/"<i>${apiKey}"/' ~/.hermes/config.yaml`);
  project.inventory.defaults.config.approvals = { mode: "smart" };
  project.declare();
  for (const format of ["text", "markdown", "junit", "html"]) {
    const { stdout, stderr } = await exits(2, project.fleet("drift", "--format", format, "--notify", "exit 7"));
    expect(stdout).toMatch(/approvals\.mode.*not applied yet[^]*model\.default.*changed on the host/);
    expect(stdout).not.toContain(apiKey);
    expect(stderr).toMatch(/notify command failed.*exited with 7/);
  }
  expect((await project.fleet("drift", "--format", "json")).stdout).toBe((await project.json("drift")).stdout);
});

test("a host that the inventory parks is well", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1.parked = true;
  project.declare();
  expect((await status()).hosts.h1.findings).toMatchObject([
    { level: "warning", text: expect.stringContaining("until an apply") },
  ]);
  await exits(0, project.fleet("up", "--yes"));
  expect((await exits(0, status())).hosts.h1).toMatchObject({ status: "parked", findings: [] });
});
