// Edits that would leave an agent running unmanaged, or hand it another's secrets. Each is refused, and then undone.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { apiKey, exits, read, runOf, useFleet } from "../support/fleet.js";
import { noting, runsOn, withCommandPlugin } from "../support/installers.js";
import { Project } from "../support/project.js";

const fleet = useFleet({ hosts: 3, env: { A_TOKEN: "marker-of-a", B_TOKEN: "marker-of-b", ...withCommandPlugin } });
const up = (...flags) => fleet.project.json("up", "--yes", ...flags);
const tokenOn = (host) => read(host, "grep -s BOT_TOKEN .hermes/.env || true");
let applied;

function edit(change) {
  const inventory = structuredClone(applied);
  change(inventory.hosts, inventory);
  fleet.project.declare(inventory);
}

beforeAll(async () => {
  const { project } = fleet;
  const token = (env) => ({ BOT_TOKEN: { secret: { env } } });
  project.write("fleet-id", "first\n");
  project.inventory.hosts = {
    a: { ssh: "h1", env: token("A_TOKEN"), profiles: { coder: {} } },
    b: { ssh: "h2", env: token("B_TOKEN"), installers: { tool: noting("tool", { when: "before" }) } },
  };
  applied = structuredClone(project.inventory);
  project.declare();
  await exits(0, up());
  await runsOn(fleet.hosts[1]);
});
afterEach(() => fleet.project.declare(structuredClone(applied)));

test("another machine is refused, in the host's own stack and in another, before even an installer runs", async () => {
  const { project, hosts } = fleet;
  edit(({ b }) => (b.ssh = "h3"));
  const refusal = /another machine or account[^]*move[^]*retire b[^]*forget b/;
  expect((await exits(1, project.json("preview", "--host", "b"))).hosts.b.problem).toMatch(refusal);
  expect((await exits(1, up("--host", "b"))).hosts.b.problem).toMatch(refusal);
  expect((await exits(1, project.json("retire", "b", "--yes", "--to", "copies"))).hosts.b.problem).toMatch(refusal);
  const archive = (await exits(0, project.json("backup", "--host", "a", "--to", "copies"))).hosts.a.fetchedTo;
  edit(({ a }) => (a.ssh = "h3"));
  const restore = await exits(1, project.fleet("restore", archive, "--host", "a", "--yes"));
  expect(restore.output).toContain("a now leads to another machine");
  edit(({ b }) => (b.ssh = "h3"));

  project.write("stacks/Pulumi.other.yaml", "config:\n  hermes-fleet:hosts: [b]\n");
  onTestFinished(() => rmSync(join(project.root, "stacks/Pulumi.other.yaml")));
  expect((await exits(1, up())).hosts.b.problem).toMatch(refusal);
  expect((await project.pulumi("stack", "export", "--stack", "linux")).stdout).toContain("HermesHost::b");
  expect([await tokenOn(hosts[2]), await runsOn(hosts[2])]).toEqual(["", []]);
});

test("another account is refused, and is not created", async () => {
  edit(({ a }) => Object.assign(a, { user: "second", admin: "ops@h1" }));
  expect((await exits(1, up("--host", "a"))).hosts.a.problem).toContain("another machine or account");
  expect((await fleet.hosts[0].run("id second")).code).toBe(1);
});

test("swapped addresses are refused, and are not clean", async () => {
  const { project, hosts } = fleet;
  edit(({ a, b }) => ([a.ssh, b.ssh] = [b.ssh, a.ssh]));
  expect((await exits(1, up())).hosts).toMatchObject({ a: { status: "failed" }, b: { status: "failed" } });
  expect((await exits(2, project.json("drift"))).hosts.a.problem).toContain("also declared as b");
  expect([await tokenOn(hosts[0]), await tokenOn(hosts[1])]).toEqual([
    "BOT_TOKEN=marker-of-a",
    "BOT_TOKEN=marker-of-b",
  ]);
  expect(await runsOn(hosts[0])).toEqual([]);
});

test("a host that the inventory has lost is named, and is not removed unattended", async () => {
  const { project, hosts } = fleet;
  await exits(0, up());
  await runsOn(hosts[1]);
  edit((all) => delete all.b);
  expect((await exits(2, project.json("drift"))).json.undeclared).toEqual([{ host: "b", stack: "linux" }]);
  expect((await exits(0, project.fleet("status"))).stdout).toMatch(/not in the inventory:\n +b:/);
  expect((await exits(1, up())).hosts.b.problem).toContain("removed: [b]");
  expect([await runOf(hosts[1]), await runsOn(hosts[1])]).toEqual([expect.stringMatching(/./), []]);
});

test("another home is refused until the data is there", async () => {
  edit(({ a }) => (a.hermes = { home: "~/elsewhere" }));
  expect((await exits(1, up("--host", "a"))).hosts.a.problem).toMatch(
    /no memory. Its data is in \/home\/agent\/.hermes\./,
  );
});

test("a profile that is pasted under another host is refused until it has been moved", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "cd .hermes/profiles/coder && mkdir memories && echo precious >memories/MEMORY.md");
  applied.hosts.b.profiles = applied.hosts.a.profiles;
  delete applied.hosts.a.profiles;
  edit(() => {});
  expect((await exits(1, up())).hosts.b.problem).toMatch(/no memory. Its data is on a[^]*move a b --profile coder/);
  expect((await exits(1, up("--host", "b"))).hosts.b.problem).toContain("profiles/.off/coder");

  const move = ["move", "a", "b", "--profile", "coder", "--yes"];
  const restore = ["restore", "latest", "--host", "a", "--profile", "default", "--yes"];
  const chat =
    "create table sessions (id, session_key); insert into sessions values ('s1', 'agent:coder:telegram:dm:1')";
  await exits(0, project.fleet("backup", "--host", "a"));
  await read(
    hosts[0],
    `python3 -c 'import sqlite3, sys; sqlite3.connect(".hermes/state.db").executescript(sys.argv[1])' "${chat}"`,
  );
  for (const command of [move, restore, ["profile", "erase", "coder", "--host", "a", "--yes"]]) {
    expect((await exits(1, project.fleet(...command))).output).toContain(
      "1 chat of profile coder, which would be missed: s1",
    );
  }
  await read(hosts[0], "rm .hermes/state.db");
  await exits(0, project.fleet(...move));
  await exits(0, up());
  expect(await read(hosts[1], "cat .hermes/profiles/coder/memories/MEMORY.md")).toBe("precious");
});

test("rollback names an installer that the same up changed", async () => {
  applied.hosts.b.installers.tool.triggers = [2];
  applied.hosts.b.env.LATER = "1";
  edit(() => {});
  await exits(0, up("--host", "b"));
  expect((await exits(1, fleet.project.fleet("rollback", "--host", "b"))).stdout).toContain("the installer tool");
});

test("a machine that was wiped is applied with a word about its memory", async () => {
  const { project, hosts } = fleet;
  await exits(0, project.fleet("stop", "--host", "b", "--no-drain"));
  await read(hosts[1], "rm -rf .hermes .hermes-fleet .config/systemd/user/*");
  edit(({ b }) => delete b.profiles);
  for (const run of [() => project.json("preview", "--host", "b"), () => up("--host", "b")]) {
    expect((await exits(0, run())).hosts.b.notes).toContainEqual(expect.stringMatching(/no memory.*restore/));
  }
});

test("another fleet is refused under the same name, can still look, and takes it with adopt", async () => {
  const [host] = fleet.hosts;
  const other = new Project({ TEST_API_KEY: apiKey });
  onTestFinished(() => other.remove());
  other.declare({ ...applied, hosts: { a: { ssh: "h1" } } });
  const erase = await exits(1, other.fleet("profile", "erase", "coder", "--host", "a", "--yes"));
  expect(erase.output).toContain("another fleet");
  other.write("fleet-id", "second\n");
  expect((await exits(1, other.json("up", "--yes"))).hosts.a.problem).toMatch(/another fleet[^]*adopt: true/);
  expect(await tokenOn(host)).toBe("BOT_TOKEN=marker-of-a");
  for (const command of ["status", "backup"]) await exits(0, other.fleet(command));

  other.declare({ ...applied, hosts: { a: { ssh: "h1", adopt: true } } });
  await exits(0, other.json("up", "--yes"));
  expect(await tokenOn(host)).toBe("");
  expect((await exits(1, up("--host", "a"))).hosts.a.problem).toContain("another fleet");
});
