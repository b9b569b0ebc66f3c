import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, cached, output } from "../lab/index.js";
import { apiKey, exits, read, realHermes, runOf } from "../support/fleet.js";
import { printJob, useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ consoleLogin: false }], linux: 1, hermes: realHermes });
const patiently = { timeout: 60_000, interval: 500 };
const fact = "the spare key is under the blue pot";

/** Everything that the model is told when the conversation goes on. */
async function recall(host, port?: number): Promise<string> {
  await ask(host, { key: apiKey, session: "garden", text: "where is it?", port });
  const turn = fleet.model.requests.findLast(({ messages }) => messages.at(-1).content === "where is it?");
  fleet.model.requests.length = 0;
  return JSON.stringify(turn.messages);
}

test("after a conversation, a scheduled backup, a wiped home and a restore, the conversation is back", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  project.inventory.defaults.backups = { schedule: "03:00", keep: 7 };
  project.inventory.hosts.h1.config = { terminal: { cwd: "/home/agent" } };
  project.declare();
  await exits(0, project.fleet("up", "--yes", "--host", "h1"));
  await ask(host, { key: apiKey, session: "garden", text: fact });
  await read(host, "echo 'notes: /home/agent/notes' >>.hermes/config.yaml");
  await read(host, "systemctl --user start hermes-fleet-backup.service");

  await read(host, "rm -rf .hermes");
  await exits(0, project.fleet("restore", "latest", "--host", "h1", "--yes"));
  expect(await recall(host)).toContain(fact);
  await exits(0, project.fleet("drift", "--host", "h1"));
});

test("Hermes's own import reads our archive, and a restore reads Hermes's own", async () => {
  const { project, hosts } = fleet;
  const archive = (await exits(0, project.json("backup", "--host", "h1", "--to", "copies"))).hosts.h1.fetchedTo;
  const home = join(project.root, "elsewhere");
  const env = { HOME: project.root, HERMES_HOME: home, PATH: process.env.PATH };
  const hermes = (...args: string[]) =>
    execFileSync(cached("hermes/venv/bin/hermes"), args, { env, cwd: project.root });
  hermes("import", "--force", archive);
  expect(execFileSync("sqlite3", [`${home}/state.db`, "select content from messages"]).toString()).toContain(fact);
  expect(readFileSync(`${home}/.env`, "utf8")).toContain(apiKey);

  project.write("elsewhere/memories/MEMORY.md", "written elsewhere");
  hermes("backup", "-o", "theirs.zip");
  await exits(0, project.fleet("restore", "theirs.zip", "--host", "h1", "--yes"));
  expect(await read(hosts[0], "cat .hermes/memories/MEMORY.md")).toBe("written elsewhere");
});

test("the conversation moves from Linux to a Mac, which takes its own backups with nobody logged in", async () => {
  const { project, hosts, macs } = fleet;
  const [[linux], [mac]] = [hosts, macs];
  project.inventory.hosts.h1.parked = true;
  Object.assign(project.inventory.hosts.m1, { domain: "system", config: { terminal: { cwd: "/Users/ada" } } });
  project.declare();
  expect((await exits(1, project.fleet("move", "h1", "m1", "--yes"))).stderr).toContain("does not show that yet");

  await exits(0, project.fleet("up", "--yes", "--host", "h1"));
  expect(await runOf(linux)).toBe("");
  const { notes } = (await exits(0, project.json("move", "h1", "m1", "--yes"))).hosts.m1;
  expect(await recall(mac, mac.apiPort)).toContain(fact);
  expect(await read(mac, "cat .hermes/config.yaml")).toMatch(/cwd: "?\/Users\/ada/);
  expect(notes).toContain("/Users/ada/.hermes/config.yaml still names a path in /home/agent");
  await exits(0, project.fleet("drift"));

  await mac.reboot();
  // A timer's launcher also runs at boot, to see whether a time was missed.
  await expect
    .poll(() => printJob(mac, "ai.hermes.fleet.backup", "system"), patiently)
    .toMatchObject({ "last exit code": "0" });
  await mac.calendarTime(new Date("2030-01-01T03:00:00Z"));
  const lastRun = async () => (await mac.run("cat .hermes-fleet/backups/last-run.json")).stdout;
  await expect.poll(lastRun, patiently).toMatch(/^{"workedAt": \d+}/);
  const saved =
    "unzip -p .hermes-fleet/backups/*-scheduled.zip state.db >copy.db && sqlite3 copy.db 'select content from messages'";
  expect(await output(mac.run(saved))).toContain(fact);
  await expect
    .poll(async () => (await project.fleet("status")).stdout, patiently)
    .toMatch(/m1: serving.*\n +last good backup/);
});
