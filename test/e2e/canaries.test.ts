import { join } from "node:path";
import { expect, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { exits, gatewayUnit, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 5 });
const up = (...flags) => fleet.project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux", ...flags);
const runsOf = (hosts) => Promise.all(hosts.map((host) => runOf(host)));
const statuses = ({ json }) => json.hosts.map(({ status }) => status);

/** Runs a command that must fail, and leave these hosts running as they were, and in the stack. */
async function heldBack(hosts, command) {
  const before = await runsOf(hosts);
  expect(before).not.toContain("");
  const result = await command();
  expect(result.code, result.output).not.toBe(0);
  expect(await runsOf(hosts)).toEqual(before);
  const { stdout } = await fleet.project.pulumi("stack", "export", "--stack", "linux");
  for (const { name } of hosts) expect(stdout).toContain(`HermesHost::${name}`);
  return result;
}

test("one host can be applied alone, in a new stack and beside others", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1.canary = true;
  project.declare();
  expect((await exits(0, project.fleet("up", "--yes", "--host", "h2"))).stdout).toMatch(/1 changed\n$/);
  expect((await exits(0, project.fleet("up", "--yes"))).stdout).toMatch(/4 changed, 1 unchanged\n$/);
  expect((await exits(0, project.fleet("up", "--yes", "--host", "h1"))).stdout).toMatch(/1 unchanged\n$/);
});

test("a canary whose release fails goes back, and the other four are neither changed nor removed", async () => {
  const { project, hosts } = fleet;
  project.inventory.defaults.hermes.version = standInVersions.crashing;
  project.declare();

  for (const flags of [[], ["--continue-on-error"]]) {
    const { output } = await heldBack(hosts.slice(1), () => up(...flags));
    expect(output).toMatch(/h1: the gateway is crash-looping[^]*rolled back, and the previous gateway serves again/);
  }
  expect(await read(hosts[0], "~/.local/bin/hermes --version")).toContain(standInVersions.healthy);
  project.inventory.defaults.hermes.version = standInVersions.healthy;
});

test("one bot token under two names stops the run before even the canary changes", async () => {
  const { project, hosts } = fleet;
  const token = "123456:token-marker-7d2e90b1";
  Object.assign(project.env, { BOT_ONE: token, BOT_TWO: token });
  const withBot = (ssh, env) => ({ ssh, env: { TELEGRAM_BOT_TOKEN: { secret: { env } } } });
  const clean = structuredClone(project.inventory);
  project.inventory.defaults.env.ROUND = "bots";
  Object.assign(project.inventory.hosts, { h2: withBot("h2", "BOT_ONE"), h3: withBot("h3", "BOT_TWO") });
  project.declare();

  const before = await Promise.all(hosts.map(receiptsOf));
  const { output } = await heldBack(hosts, () => up("--continue-on-error"));
  expect(output).toMatch(/h3: env.TELEGRAM_BOT_TOKEN is the telegram credential that profile default on h2 uses too/);
  expect(output).not.toContain(token);
  expect(await Promise.all(hosts.map(receiptsOf))).toEqual(before);
  project.declare(clean);
});

test("a canary that dies while it soaks goes back", async () => {
  const { project, hosts } = fleet;
  project.inventory.defaults.env.ROUND = "soak";
  project.inventory.defaults.rollout = { proveKeys: false, soak: "5m" };
  project.declare();

  const { stdout } = await heldBack(hosts.slice(1), async () => {
    const { result, finished } = project.start(join(checkout, "bin/hermes-fleet.js"), ["up", "--yes"]);
    await expect.poll(() => result.stderr, { timeout: 120_000 }).toContain("h1: soaking for 300s");
    await read(hosts[0], `systemctl --user kill --signal=KILL ${gatewayUnit}`);
    return finished;
  });
  expect(stdout).toMatch(/into a soak of 300s[^]*rolled back, and the previous gateway serves again/);
  expect(stdout).toContain("h5: skipped\n  note: left as it was, because of h1");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toContain("ROUND");
});

test("a canary with nothing to change still holds the others back when it is not serving, or is away", async () => {
  const { project, hosts } = fleet;
  const [canary, ...others] = hosts;
  project.inventory.hosts.h1.env = { ROUND: null };
  project.declare();

  await read(canary, "echo '{}' >~/.hermes/.drain_request.json");
  await expect.poll(() => read(canary, "cat ~/.hermes/gateway_state.json"), { timeout: 30_000 }).toContain("draining");
  const unhealthy = await heldBack(others, () => up("--continue-on-error"));
  expect(unhealthy.output).toContain("h1: this canary matches the inventory, but its gateway is draining");
  await read(canary, "rm ~/.hermes/.drain_request.json");

  await canary.powerOff();
  const away = await heldBack(others, () => project.json("up", "--yes"));
  expect(statuses(away)).toEqual(["unreachable", "skipped", "skipped", "skipped", "skipped"]);
  await canary.powerOn();
  await expect.poll(() => runOf(canary), { timeout: 60_000 }).not.toBe("");
  delete project.inventory.hosts.h1.env;
});

test("a host that fails stops the waves after its own", async () => {
  const { project, hosts } = fleet;
  project.inventory.defaults.rollout = { proveKeys: false, soak: "2s", waveSize: 2 };
  project.inventory.hosts.h3.hermes = { version: standInVersions.crashing };
  project.declare();

  const result = await heldBack(hosts.slice(3), () => project.json("up", "--yes"));
  expect(statuses(result)).toEqual(["changed", "changed", "failed", "skipped", "skipped"]);
  expect(result.stderr.match(/.*soaking.*/g)).toEqual(["h1: soaking for 2s"]);
  delete project.inventory.hosts.h3.hermes;
});

test("waves follow one another, and a host that is away does not stop the next", async () => {
  const { project, hosts } = fleet;
  const [, away, ...present] = hosts;
  project.inventory.defaults.rollout = { proveKeys: false, waveSize: 1 };
  project.declare();
  await away.powerOff();

  const { code, output } = await up();
  expect(code).not.toBe(0);
  expect(output).toContain("Not applied: h2.");
  const receipts = (await Promise.all(present.map(receiptsOf))).flatMap((all) => all.slice(-2));
  const inOrder = receipts.toSorted((a, b) => a.at.localeCompare(b.at)).map(({ host, outcome }) => [host, outcome]);
  expect(inOrder.join(" ")).toBe("h3,started h3,confirmed h4,started h4,confirmed h5,started h5,confirmed");
  for (const host of present) expect(await read(host, "cat ~/.hermes/.env")).toContain("ROUND");
});

test("a canary in the last stack holds back the hosts of the first", async () => {
  const { project, hosts } = fleet;
  project.write("stacks/Pulumi.other.yaml", "config:\n  hermes-fleet:hosts: [h5]\n");
  project.inventory.hosts.h1.canary = false;
  Object.assign(project.inventory.hosts.h5, { canary: true, hermes: { version: standInVersions.crashing } });
  project.inventory.defaults.env.ROUND = "stacks";
  project.declare();

  const result = await heldBack([hosts[0], hosts[2], hosts[3]], () => project.json("up", "--yes"));
  expect(statuses(result)).toEqual(["skipped", "skipped", "skipped", "skipped", "failed"]);
});
