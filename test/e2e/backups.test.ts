import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, standInVersions } from "../lab/index.js";
import { exits, read, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const folder = "/home/agent/.hermes-fleet/backups";
const patiently = { timeout: 60_000, interval: 500 };

const archives = async (reason = "") =>
  (await read(fleet.hosts[0], `cd ${folder} && ls | grep '${reason}.zip$' || true`)).split("\n").filter(Boolean);
const runTimerJob = () => fleet.hosts[0].run("systemctl --user start hermes-fleet-backup.service");
const findings = async (code: number) =>
  Object.fromEntries(
    (await exits(code, fleet.project.json("status"))).hosts.h1.findings.map((finding) => [finding.topic, finding]),
  );
const makeDatabase = `python3 -c 'import sqlite3; sqlite3.connect(".hermes/state.db").executescript("create table said (text); insert into said values (zeroblob(20000))")'`;

test("the timer takes private archives by itself, keeps the newest, and ships each", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  project.inventory.defaults.backups = { schedule: "03:00", keep: 2, ship: ["cp", "{archive}", "~/far away $HOME/"] };
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  await read(host, `mkdir 'far away $HOME' && ${makeDatabase}`);
  expect(await read(host, "systemctl --user show -P TimersCalendar hermes-fleet-backup.timer")).toContain("03:00:00");
  expect((await findings(0)).backup).toMatchObject({ level: "ok", text: "no good backup yet" });

  // A host that was off at three o'clock makes up for it when it boots, with nobody logged in.
  await read(host, "touch -d '2 days ago' ~/.local/share/systemd/timers/stamp-hermes-fleet-backup.timer");
  await host.reboot();
  await expect.poll(async () => (await host.root(`cat ${folder}/last-shipment.json`)).code, patiently).toBe(0);
  const [first] = await archives("scheduled");
  expect(await read(host, `stat -c %a ${folder} ${folder}/${first}`)).toBe("700\n600");

  await runTimerJob();
  await runTimerJob();
  const shipped = (await read(host, "ls 'far away $HOME'")).split("\n");
  expect(shipped).toHaveLength(3);
  expect(await archives()).toEqual(shipped.slice(1));
  expect(await findings(0)).toMatchObject({
    backup: { level: "ok", text: expect.stringMatching(/^last good backup \d+ minutes? ago$/) },
    shipping: { level: "ok" },
  });
  await exits(0, project.fleet("drift"));
});

test("a bad run displaces no good archive, and status fails once the last good one is overdue", async () => {
  const [host] = fleet.hosts;
  await read(host, "rm -r 'far away $HOME'");
  expect((await runTimerJob()).code).not.toBe(0);
  const good = await archives();

  await read(host, "echo mine >.hermes/unreadable && chmod 0 .hermes/unreadable");
  expect((await runTimerJob()).code).not.toBe(0);
  expect(await archives()).toEqual(good);
  expect(await findings(0)).toMatchObject({
    backup: { level: "warning", text: expect.stringContaining(".hermes/unreadable") },
    shipping: { level: "warning", text: expect.stringContaining("cp exited with 1") },
  });

  await read(
    host,
    `rm -f .hermes/unreadable && sed -i 's/"takenAt": [0-9]*/"takenAt": 1700000000/' ${folder}/*.zip.json`,
  );
  expect((await findings(1)).backup).toMatchObject({ level: "failing", text: expect.stringContaining("overdue") });
});

test("a full disk fails the backup and harms nothing", async () => {
  const [host] = fleet.hosts;
  await output(host.root(`mount -t tmpfs -o size=4m,uid=1000,mode=700 small ${folder}`));
  await exits(0, fleet.project.fleet("backup"));
  const before = await read(host, `cd ${folder} && ls -A && sha256sum *.zip`);

  await read(host, "head -c 8M /dev/urandom >.hermes/large");
  expect((await exits(1, fleet.project.fleet("backup"))).stdout).toContain("too full");
  expect(await read(host, `cd ${folder} && ls -A && sha256sum *.zip`)).toBe(before);
  await output(host.root(`umount ${folder}`));
});

test("a fetched copy is private, and opens with unzip, or with age when recipients are declared", async () => {
  const { project } = fleet;
  const plain = (await exits(0, project.json("backup", "--to", "copies"))).hosts.h1.fetchedTo;
  const large = await read(fleet.hosts[0], "sha256sum <.hermes/large");
  const hashInside = (zip: string) =>
    execFileSync("sh", ["-c", 'unzip -p "$0" large | sha256sum', zip]).toString().trim();
  expect(hashInside(plain)).toBe(large);
  expect(statSync(plain).mode & 0o777).toBe(0o600);

  const key = join(project.root, "key.txt");
  execFileSync("age-keygen", ["-o", key], { stdio: "ignore" });
  project.inventory.defaults.backups.recipients = [/age1\w+/.exec(readFileSync(key, "utf8"))![0]];
  project.declare();
  const encrypted = (await exits(0, project.json("backup", "--to", "sealed"))).hosts.h1.fetchedTo;
  expect(readdirSync(join(project.root, "sealed/h1"))).toEqual([expect.stringMatching(/-manual\.zip\.age$/)]);
  execFileSync("age", ["--decrypt", "-i", key, "-o", `${key}.zip`, encrypted]);
  expect(hashInside(`${key}.zip`)).toBe(large);
});

test("an update is preceded by a backup even with none declared, and a failed one blocks it", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  delete project.inventory.defaults.backups;
  project.inventory.defaults.hermes.version = standInVersions.newerSchema;
  project.declare();
  await read(host, "cp .hermes/state.db sound.db && truncate -s 9000 .hermes/state.db");
  const [run, release] = [await runOf(host), await read(host, "readlink .hermes-fleet/current")];

  const blocked = await exits(1, project.fleet("up", "--yes"));
  expect(blocked.output).toMatch(/the backup failed, so the update did not start: the database state.db/);
  expect([await runOf(host), await read(host, "readlink .hermes-fleet/current")]).toEqual([run, release]);
  expect(await archives("update")).toEqual([]);

  await read(host, "mv sound.db .hermes/state.db");
  await exits(0, project.fleet("up", "--yes"));
  expect(await archives("update")).toHaveLength(1);
  expect(await read(host, "ls .config/systemd/user")).not.toContain("backup");
});

test("an archive from before the update has its config migrated when it is restored", async () => {
  const { project } = fleet;
  project.write("config.yaml", "_config_version: 33\n");
  execFileSync("python3", ["-m", "zipfile", "-c", "old.zip", "config.yaml"], { cwd: project.root });
  await exits(0, project.fleet("restore", "old.zip", "--host", "h1", "--yes"));
  expect(await read(fleet.hosts[0], "cat .hermes/config.yaml")).toContain("added_by_schema_34");
});

test("archives outlive the host's removal, and a home with no release of ours can still be backed up", async () => {
  const { project, hosts } = fleet;
  const before = await archives();
  await exits(0, project.pulumi("destroy", "--yes", "--stack", "linux"));
  expect(await read(hosts[0], "ls .hermes-fleet/releases")).toBe("");
  expect(await archives()).toEqual(before);
  await exits(0, project.fleet("backup"));
  expect((await project.json("backup", "--list")).hosts.h1.archives).toHaveLength(before.length + 1);
});

test("the Backup component gives another Pulumi program a timer of its own", async () => {
  const { project, lab, hosts } = fleet;
  project.write(
    "stacks/index.js",
    `import { Backup } from "hermes-fleet";
     new Backup("nightly", { ssh: "agent@h1", platform: "linux-x64", sshConfig: "${lab.sshConfig}", schedule: "Sun 04:00" });`,
  );
  await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux"));
  await read(hosts[0], "systemctl --user start hermes-fleet-backup-nightly.service");
  expect(await read(hosts[0], `ls ${folder}/nightly`)).toMatch(/-scheduled\.zip$/m);
});
