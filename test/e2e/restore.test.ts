import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiKey, exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 2 });
const patiently = { timeout: 90_000, interval: 500 };
const restore = (archive: string, ...more: string[]) => ["restore", archive, "--host", "h1", "--yes", ...more];
const memory = (folder = ".hermes") => read(fleet.hosts[0], `cat ${folder}/memories/MEMORY.md`);
const remember = (text: string, folder = ".hermes") =>
  read(fleet.hosts[0], `mkdir -p ${folder}/memories && echo ${text} >${folder}/memories/MEMORY.md`);
const makeDatabase = `python3 -c 'import sqlite3; sqlite3.connect(".hermes/state.db").execute("create table said (text)")'`;
const copies = { plain: "", sealed: "" };

function makeKey(name: string): string {
  const path = join(fleet.project.root, name);
  execFileSync("age-keygen", ["-o", path], { stdio: "ignore" });
  return /age1\w+/.exec(readFileSync(path, "utf8"))![0];
}

test("a restore works over a corrupt home, stops its writers, keeps it, and converges before the gateway starts", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await exits(0, project.fleet("up", "--yes", "--host", "h1"));
  await remember("monday");
  await read(host, `${makeDatabase} && echo 'theirs: kept' >>.hermes/config.yaml`);
  copies.plain = (await exits(0, project.json("backup", "--host", "h1", "--to", "copies"))).hosts.h1.fetchedTo;
  const owner = async () => JSON.parse(await read(host, "cat .hermes-fleet/manifests/hermes.json")).owner;
  const ownerBefore = await owner();

  await remember("tuesday");
  await read(host, `echo '{"providers":{"nous":{"refresh_token":"rotated"}}}' >.hermes/auth.json`);
  await read(
    host,
    `cd .hermes && echo 'model: [' >config.yaml && chmod 0 .env && echo rubbish >state.db
     nohup sleep 600 3<>state.db >/dev/null 2>&1 &`,
  );
  project.inventory.defaults.env.API_SERVER_PORT = "8700";
  project.declare();
  const { kept, notes } = (await exits(0, project.json(...restore(copies.plain)))).hosts.h1;

  expect([await memory(), await memory(kept)]).toEqual(["monday", "tuesday"]);
  expect(notes).toEqual([
    expect.stringMatching(/^process \d+ had state.db open on h1, and was stopped$/),
    expect.stringContaining("auth.json holds a rotating login"),
  ]);
  expect(await read(host, "cat .hermes/auth.json")).toContain("rotated");
  expect(await read(host, "pgrep -fx 'sleep 600' || true")).toBe("");
  expect(await read(host, "cat .hermes/config.yaml")).toContain("theirs: kept");
  await read(host, "exec 3<>/dev/tcp/127.0.0.1/8700");
  expect(await owner()).toEqual(ownerBefore);
  expect((await receiptsOf(host)).at(-1)).toMatchObject({ action: "restore", outcome: "confirmed" });
  await exits(0, project.fleet("drift", "--host", "h1"));
  await exits(0, project.fleet("status", "--host", "h1"));
});

test("an archive that is truncated, foreign or wrongly keyed is refused before anything stops", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  makeKey("other.txt");
  copies.sealed = join(project.root, "sealed.age");
  execFileSync("age", ["-r", makeKey("key.txt"), "-o", copies.sealed, copies.plain]);
  project.write("short.zip", readFileSync(copies.plain).subarray(0, -30));
  project.write("short.age", readFileSync(copies.sealed).subarray(0, -30));
  execFileSync("python3", ["-m", "zipfile", "-c", "foreign.zip", "Pulumi.yaml"], { cwd: project.root });
  project.write("config.yaml", "model: [\n");
  execFileSync("python3", ["-m", "zipfile", "-c", "broken.zip", "config.yaml"], { cwd: project.root });
  await remember("wednesday");
  const run = await runOf(host);

  for (const [args, message] of [
    [restore("short.zip"), "cut short"],
    [restore("foreign.zip"), "not a backup of Hermes"],
    [restore("broken.zip"), "config.yaml is broken at line"],
    [restore("missing.zip"), "not a file here"],
    [restore(copies.sealed), "add --identity"],
    [restore(copies.sealed, "--identity", "other.txt"), "does not open with other.txt"],
    [restore("short.age", "--identity", "key.txt"), "cut short"],
    [restore(copies.plain, "--profile", "nobody"), "holds no profile nobody"],
    [["restore", copies.plain, "--host", "h1"], "add --yes"],
    [["restore", copies.plain, "--yes"], "name it with --host"],
    [["restore", copies.plain, "--host", "h2", "--yes"], "from h1, where the agent is still declared to run"],
  ] as const) {
    expect((await exits(1, project.fleet(...args))).stderr).toContain(message);
  }
  expect([await runOf(host), await memory()]).toEqual([run, "wednesday"]);
  expect(await read(host, "ls .hermes.restores")).not.toContain("unfinished");

  await exits(0, project.fleet(...restore(copies.sealed, "--identity", "key.txt")));
  expect(await memory()).toBe("monday");
});

test("a restore whose gateway does not serve is undone, with or without the controller", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await remember("thursday");
  const serves = async () => (await project.json("status", "--host", "h1")).hosts.h1.status;
  // Hermes keeps retrying a key that is this short.
  project.env.TEST_API_KEY = "too-short";
  project.inventory.defaults.gateway = { healthyWithin: "2s" };
  project.declare();
  expect((await exits(1, project.fleet(...restore("latest")))).stderr).toContain("the previous gateway serves again");
  expect(await memory()).toBe("thursday");

  delete project.inventory.defaults.gateway;
  project.declare();
  const { child, result, finished } = project.start(join(checkout, "bin/hermes-fleet.js"), restore("latest"));
  await expect.poll(() => result.stderr, patiently).toContain("waiting for the gateway to serve");
  expect(await memory()).toBe("monday");
  child.kill("SIGKILL");
  await finished;
  project.env.TEST_API_KEY = apiKey;
  await expect.poll(async () => (await receiptsOf(host)).at(-1).outcome, patiently).toBe("undone");
  expect(await memory()).toBe("thursday");
  await expect.poll(serves, patiently).toBe("serving");
  await exits(0, project.fleet("drift", "--host", "h1"));
});

test("one profile's recovery does not rewind its neighbours", async () => {
  const { project } = fleet;
  const folders = [".hermes", ".hermes/profiles/coder", ".hermes/profiles/writer"];
  const rememberAll = (text: string) => Promise.all(folders.map((folder) => remember(text, folder)));
  const memories = () => Promise.all(folders.map((folder) => memory(folder)));
  project.inventory.hosts.h1.profiles = {
    coder: { config: { model: { default: "coder" } } },
    writer: { config: { model: { default: "writer" } } },
  };
  project.declare();
  await exits(0, project.fleet("up", "--yes", "--host", "h1"));
  await rememberAll("early");
  await exits(0, project.fleet("backup", "--host", "h1"));
  await rememberAll("late");

  await exits(0, project.fleet(...restore("latest", "--profile", "coder")));
  expect(await memories()).toEqual(["late", "early", "late"]);
  await exits(0, project.fleet(...restore("latest", "--profile", "default")));
  expect(await memories()).toEqual(["early", "early", "late"]);
  await exits(0, project.fleet("drift", "--host", "h1"));
});

test("a profile moves to a new host only once it is off on the old one", async () => {
  const { project, hosts } = fleet;
  const { h1, h2 } = project.inventory.hosts;
  const move = () => project.fleet("move", "h1", "h2", "--profile", "writer", "--yes");
  h2.profiles = { writer: { ...h1.profiles.writer } };
  project.declare();
  expect((await exits(1, move())).stderr).toContain("not parked");
  h1.profiles.writer.parked = true;
  project.declare();
  expect((await exits(1, move())).stderr).toContain("the host does not show that yet");
  expect(await runOf(hosts[1])).toBe("");

  await exits(0, project.fleet("up", "--yes", "--host", "h1"));
  await exits(0, move());
  expect(await read(hosts[1], "grep -r . --include MEMORY.md .hermes")).toBe(
    ".hermes/profiles/writer/memories/MEMORY.md:late",
  );
  expect(await memory(".hermes/profiles/.off/writer")).toBe("late");
  await exits(0, project.fleet("drift"));

  const run = await runOf(hosts[1]);
  await exits(0, project.fleet("up", "--yes"));
  expect(await runOf(hosts[1])).toBe(run);
});
