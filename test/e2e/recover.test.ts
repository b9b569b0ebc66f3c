// The commands for a bad night, on Linux. Each test continues from the one before.
import { expect, test, vi } from "vitest";
import { apply } from "../../src/operations/apply.js";
import { Host, type Override } from "../../src/converge/host.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { standInVersions } from "../lab/index.js";
import { applyTo, driftOn, targetNamed } from "../support/direct.js";
import { exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 2 });
const onH1 = (...args: string[]) => fleet.project.fleet(...args, "--host", "h1");
const spec = () => fleet.project.inventory.hosts.h1;
const activeUnits = () =>
  read(
    fleet.hosts[0],
    "systemctl --user list-units --state=active --plain --no-legend 'hermes-fleet-*' | cut -d' ' -f1 | grep -v guard | sort",
  );
const [oldKey, newKey, droppedKey] = ["old-marker-7c1d9e3f5a", "new-marker-2b8f4a6c0d", "dropped-marker-9e5b1d7f3c"];

const everyOverride: Override[] = ["drain", "backup", "canaries"];

/** Applies h1 with every safeguard off, and returns what it said that it was doing. */
async function applyInHaste(): Promise<string> {
  const [pool, said] = [new ConnectionPool(), [] as string[]];
  const progress = (doing: string) => void said.push(doing);
  const controller = { root: fleet.project.root, connect: pool.connect, overrides: everyOverride, progress };
  const host = await Host.connect(targetNamed(fleet.project, "h1"), controller);
  await apply(host, { owner: { token: "direct", name: "h1", stack: "direct" } }).finally(() => pool.close());
  expect(said).toContain("waiting for the gateway to serve");
  return said.join("\n");
}

test("a stopped host stays stopped through a reboot and a plain pulumi up, and serves again after start", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  Object.assign(spec(), { canary: true, backups: { schedule: "03:00" } });
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  const units = await activeUnits();
  expect(units).toMatch(/backup.*\.timer\n.*gateway/);
  expect((await exits(1, onH1("rollback"))).stdout).toContain("nothing to go back to");
  expect((await exits(1, project.fleet("stop"))).stderr).toMatch(/2 hosts: h1, h2[^]*--yes/);
  expect(await activeUnits()).toBe(units);

  const reason = `it's "looping" $(touch pwned)`;
  expect((await exits(0, onH1("stop", "--reason", reason))).stderr).toContain("draining");
  expect(await activeUnits()).toBe("");
  await host.reboot();
  spec().config = { agent: { max_turns: 7 } };
  spec().canary = false;
  expect((await applyTo(project, host)).held).toContain(reason);
  await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux"));
  // Pulumi deletes the resource that it replaced, and a removal would take the hold with it.
  await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux", "--replace", "**HermesHost::h1"));
  expect((await exits(0, onH1("restart"))).stdout).toContain("h1: held");
  await exits(0, onH1("backup"));
  expect((await exits(1, onH1("restore", "latest", "--yes"))).output).toContain("it is held: stopped by");
  expect(await activeUnits()).toBe("");

  await exits(0, onH1("start"));
  expect(await activeUnits()).toBe(units);
  const { changes } = await driftOn(project, host);
  expect(changes).toMatchObject([{ key: "agent.max_turns", cause: "pending" }]);
});

test("rollback names what it cannot put back, and with --partial returns the release and our other keys", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const secret = (name: string, value: string) => (vi.stubEnv(name, value), { secret: { env: name } });
  spec().env = { SEARCH_TOKEN: secret("MODEL_KEY", oldKey), OLD_TOKEN: secret("DROPPED_KEY", droppedKey) };
  await applyTo(project, host);
  const release = await read(host, "readlink .hermes-fleet/current");
  spec().env = { SEARCH_TOKEN: secret("MODEL_KEY", newKey) };
  spec().config = { agent: { max_turns: 9 } };
  spec().hermes = { version: standInVersions.newerSchema };
  spec().jobs = { digest: { schedule: "every 1d", prompt: "Sum up." } };
  Object.assign(spec(), { canary: true, rollout: { soak: "1h" } });
  expect(await applyInHaste()).not.toMatch(/draining|backup|soaking/);
  expect((await receiptsOf(host)).at(-1)).toMatchObject({ outcome: "confirmed", overrides: everyOverride });
  expect(await read(host, `grep -rl -e ${droppedKey} -e ${oldKey} .hermes-fleet .hermes/.env || true`)).toBe("");
  await read(host, "echo 'theirs: kept' >>.hermes/config.yaml");

  vi.stubEnv("MODEL_KEY", undefined);
  const refusal = (await exits(1, onH1("rollback"))).stdout;
  for (const stays of ["SEARCH_TOKEN in", "OLD_TOKEN in", "the scheduled jobs"]) expect(refusal).toContain(stays);
  expect(await read(host, "readlink .hermes-fleet/current")).not.toBe(release);
  const { stdout } = await exits(0, onH1("rollback", "--no-drain", "--partial"));
  expect(stdout).toMatch(/h1: partly rolled back[^]*not put back: OLD_TOKEN/);
  expect(await read(host, "readlink .hermes-fleet/current")).toBe(release);
  expect(await read(host, "cat .hermes/config.yaml")).toMatch(/max_turns: 7[^]*theirs: kept/);
  expect(await read(host, "cat .hermes/.env")).toContain(newKey);
  expect((await receiptsOf(host)).at(-1)).toMatchObject({ action: "rollback", overrides: ["drain"] });
  expect(project.transcript).not.toMatch(/-marker-/);

  const run = await runOf(host);
  expect((await applyTo(project, host)).held).toMatch(/^rolled back by /);
  expect((await exits(1, onH1("rollback"))).stdout).toContain("nothing to go back to");
  await exits(0, onH1("start"));
  expect(await runOf(host)).toBe(run);
});

test("one profile stops and starts while the gateway that it shares goes on serving the others", async () => {
  const { project, hosts } = fleet;
  const host = hosts[1];
  const onH2 = (...args: string[]) => project.fleet(...args, "--host", "h2");
  project.inventory.hosts.h2.profiles = { coder: {}, writer: {} };
  await applyTo(project, host);
  expect((await exits(1, onH2("stop", "--profile", "codr"))).stdout).toContain("no profile codr");

  await exits(0, onH2("stop", "--profile", "coder", "--no-drain"));
  expect(await read(host, "ls .hermes/profiles")).toBe("writer");
  expect(await runOf(host)).not.toBe("");
  await exits(0, onH2("start", "--profile", "coder"));
  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
});

test("a standalone profile is stopped and rolled back alone", async () => {
  const { project, hosts } = fleet;
  const host = hosts[1];
  const forCoder = (command: string) => exits(0, project.fleet(command, "--host", "h2", "--profile", "coder"));
  for (const turns of [7, 9]) {
    const config = { agent: { max_turns: turns } };
    Object.assign(project.inventory.hosts.h2, { config, profiles: { coder: { standalone: true, config } } });
    await applyTo(project, host);
  }
  const run = await runOf(host);
  await forCoder("stop");
  expect((await forCoder("rollback")).stdout).toContain("stays stopped");
  expect(await runOf(host, "hermes-fleet-gateway-coder.service")).toBe("");
  await forCoder("start");
  expect((await driftOn(project, host)).changes).toMatchObject([{ profile: "coder", observed: 7, cause: "pending" }]);
  expect(await runOf(host)).toBe(run);
});

test("a profile that was parked through an update is migrated as it returns", async () => {
  const { project, hosts } = fleet;
  const [host, h2] = [hosts[1], project.inventory.hosts.h2];
  await read(host, "echo '_config_version: 33' >>.hermes/profiles/coder/config.yaml");
  h2.profiles.coder.parked = true;
  await applyTo(project, host);
  h2.hermes = { version: standInVersions.newerSchema };
  await applyTo(project, host);
  expect(await read(host, "cat .hermes/profiles/.off/coder/config.yaml")).not.toContain("added_by_schema_34");
  h2.profiles.coder.parked = false;
  await applyTo(project, host);
  expect(await read(host, "cat .hermes/profiles/coder/config.yaml")).toContain("added_by_schema_34");
});

test("a restart that fails on the canary goes no further, and stop --no-drain stops them all", async () => {
  const { project, hosts } = fleet;
  project.declare();
  const runs = await Promise.all(hosts.map((host) => runOf(host)));
  await read(hosts[0], "printf '#!/bin/sh\\nexit 78\\n' >.hermes-fleet/current/hermes");
  const failed = await exits(1, project.json("restart", "--yes"));
  expect(failed.hosts).toMatchObject({ h1: { status: "failed" }, h2: { status: "not tried" } });
  expect(await runOf(hosts[1])).toBe(runs[1]);

  await exits(0, project.fleet("stop", "--yes", "--no-drain", "--reason", "enough"));
  expect(await runOf(hosts[1])).toBe("");
  expect((await exits(0, project.fleet("history", "--host", "h2"))).stdout).toMatch(/reason: enough\n *skipped: drain/);
});
