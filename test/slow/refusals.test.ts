// What must stop an apply before it changes anything, and how the operator gets past it.
import { expect, test } from "vitest";
import { exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 2 });
const traces = (host) => read(host, "ls -d ~/.hermes ~/.hermes-fleet/releases ~/.config/systemd 2>/dev/null || true");

test("a secret that one host lacks stops the run before any host is written to", async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts.h2.env = { LOST: { secret: { env: "NOT_SET_ANYWHERE" } } };
  project.declare();
  await exits(0, project.fleet("env"));

  for (const run of [await project.fleet("up", "--yes"), await project.pulumi("up", "--yes", "--skip-preview")]) {
    expect(run.code).not.toBe(0);
    expect(run.output).toMatch(/a secret is missing, so nothing was changed:\s+.*NOT_SET_ANYWHERE/);
    expect(run.output).not.toMatch(/^\s+at /m);
  }
  for (const host of hosts) expect(await read(host, "ls -A | grep hermes || true")).toBe("");
  delete project.inventory.hosts.h2.env;
});

test("a host that is not what was declared, and one that may not linger, each fail with their remedy", async () => {
  const { project, hosts } = fleet;
  await hosts[1].withoutPolkit();
  Object.assign(project.inventory.hosts.h1, { platform: "linux-arm64", home: "/srv/agent" });
  project.declare();

  const { hosts: results } = await exits(1, project.json("up", "--yes"));
  expect(results.h1.problem).toContain(
    "its platform is linux-x64, not linux-arm64; its home is /home/agent, not /srv/agent",
  );
  expect(results.h2.problem).toContain("have an administrator run: sudo loginctl enable-linger agent");
  expect(await Promise.all(hosts.map(traces))).toEqual(["", ""]);
});

test("with an admin login, linger is enabled, and the gateway runs after a boot with no login", async () => {
  const { project, hosts } = fleet;
  project.declare({ ...project.inventory, hosts: { h1: { ssh: "h1" }, h2: { ssh: "h2", admin: "ops@h2" } } });
  await exits(0, project.fleet("up", "--yes"));
  await hosts[1].reboot();
  await expect
    .poll(async () => (await hosts[1].root("pgrep -u agent -f 'gateway run'")).code, { timeout: 60_000 })
    .toBe(0);
});

test("a damaged manifest is set aside and rebuilt; one from a newer toolkit is refused", async () => {
  const { project, hosts } = fleet;
  const manifest = "~/.hermes-fleet/manifests/hermes.json";
  const before = await runOf(hosts[0]);
  await read(hosts[0], `echo '{"format": 1, "sco' >${manifest}`);
  const newer = await read(hosts[1], `sed -i 's/"format":1/"format":99/' ${manifest}; cat ${manifest}`);

  const { hosts: results } = await exits(1, project.json("up", "--yes"));
  expect(results.h2.problem).toContain("written by a newer hermes-fleet");
  expect(await read(hosts[1], `cat ${manifest}`)).toBe(newer);
  expect((await receiptsOf(hosts[1])).at(-1)).toMatchObject({ outcome: "refused" });

  expect(await read(hosts[0], "cat ~/.hermes-fleet/saved/hermes.json.*")).toBe('{"format": 1, "sco');
  expect(await runOf(hosts[0])).toBe(before);
  await exits(0, project.fleet("drift", "--host", "h1"));
});

test("a receipt that cannot be written stops the change", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "chmod 400 ~/.hermes-fleet/receipts.jsonl");
  project.inventory.hosts.h1.env = { UNRECORDED: "1" };
  project.declare();
  expect((await exits(1, project.fleet("up", "--yes", "--host", "h1"))).stdout).toContain("writing a receipt failed");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toContain("UNRECORDED");
});

test("with no terminal and no --yes, up refuses rather than waits", async () => {
  expect((await exits(1, fleet.project.fleet("up"))).stderr).toContain("add --yes");
});
