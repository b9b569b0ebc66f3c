// An agent's data and processes, on the real release that has its own package manager. Each test continues from the
// one before.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { applyNow, applyTo, driftOn, refusalOf, targetNamed } from "../support/direct.js";
import { addEndlessJobs, endless, endlessOf, endlessOn, makeJobsDue, untilEndless } from "../support/endless-jobs.js";
import { apiKey, exits, pinned, read, realHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hermes: realHermes, proveKeys: false });
const spec = () => fleet.project.inventory.hosts.h1;
const onH1 = (...args: string[]) => exits(0, fleet.project.fleet(...args, "--host", "h1"));
const applyH1 = () => applyTo(fleet.project, fleet.hosts[0]);
const say = (text: string) => ask(fleet.hosts[0], { key: apiKey, text, session: "one" });
const query = (sql: string) =>
  read(
    fleet.hosts[0],
    `python3 -c 'import sqlite3, sys; print(*sqlite3.connect(".hermes/state.db").execute(sys.argv[1]).fetchone())' "${sql}"`,
  );
const schema = () => query("select version from schema_version");
const heard = () => query("select group_concat(content) from messages where role = 'user' and session_id = 'one'");

test("going back across a change of database is announced, and the backup that it offers undoes the change", async () => {
  const { project, index } = fleet;
  await applyH1();
  await say("before");
  project.inventory.defaults.hermes = pinned("0.22.2", fleet);
  expect((await applyH1()).notes.join("\n")).not.toContain("state.db");
  index.withheld = /./;
  await say("after");
  expect(await schema()).toBe("31");

  const announcement = /schema 31 of 0\.22\.2, but 0\.19\.0 was written for schema 22.* restore (\S+-update\.zip) /;
  project.inventory.defaults.hermes = realHermes;
  const foreseen = announcement.exec((await driftOn(project, fleet.hosts[0])).notes.join("\n"));
  const { stdout } = await onH1("rollback");
  expect(stdout).toMatch(announcement);
  const [, archive] = announcement.exec(stdout)!;
  expect(foreseen?.[1]).toBe(archive);

  await onH1("start");
  await onH1("restore", archive, "--yes");
  expect([await schema(), await heard()]).toEqual(["22", "before"]);
}, 600_000);

test("an update that is undone says what became of the database, and the next needs no index", async () => {
  const { project, model, hosts } = fleet;
  project.inventory.defaults.hermes = pinned("0.22.2", fleet);
  const deadModel = { model: { base_url: model.url.replace("/v1", "/gone") } };
  Object.assign(spec(), { canary: true, rollout: { prompt: "hello" }, config: deadModel });
  expect(await refusalOf(project, hosts[0])).toMatch(
    /serves again\.\s+note: if 0\.22\.2 had opened state\.db.* pin 0\.19\.0 .* restore \S+-update\.zip /,
  );

  project.inventory.hosts.h1 = { ssh: "h1", gateway: { drainLimit: "0s" }, profiles: { coder: {}, writer: {} } };
  await applyH1();
  expect(await say("again")).toBe("mock heard: again");
});

test("an archive has no downloads or process records, and a restore keeps the live dependencies", async () => {
  const { project, index, hosts } = fleet;
  const [host] = hosts;
  index.withheld = undefined;
  const proxy = `http_proxy=${index.installEnv.http_proxy}`;
  await read(host, `${proxy} ~/.local/bin/hermes pm install --extra telegram`);
  await read(host, "mkdir -p .hermes/tools && echo mine >.hermes/tools/mine.py");
  const dependencies = () => read(host, "cd .hermes/installs && ls -di */environments/*/venv && cat */facts.json");
  const before = await dependencies();

  const { fetchedTo } = (await exits(0, project.json("backup", "--to", "copies"))).hosts.h1;
  const names = execFileSync("unzip", ["-Z1", fetchedTo], { encoding: "utf8" }).split("\n");
  expect(names).toEqual(expect.arrayContaining(["state.db", "tools/mine.py", "profiles/coder/config.yaml"]));
  await read(host, "cd .hermes && ls -d cache/uv gateway.pid state/gateway.lifecycle.json");
  expect(
    names.filter((name) => /^(installs|cache\/uv)\/.|site-packages|\.(pid|sock)$|lifecycle\.json/.test(name)),
  ).toEqual([]);

  await say("later");
  index.withheld = /./;
  index.requests.length = 0;
  await onH1("restore", fetchedTo, "--yes");
  expect(await heard()).toBe("before,again");
  expect(await say("restored")).toBe("mock heard: restored");
  expect(await dependencies()).toBe(before);
  expect(index.requests).toEqual([]);
  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
});

const bystanders = ["own", "other-home"];

test("stopping a shared profile, or parking one, ends its job and leaves its neighbours' running", async () => {
  const [host] = fleet.hosts;
  // Only an agent that reaches systemd has its jobs run apart from the gateway.
  spec().sandbox = "off";
  await applyH1();
  await addEndlessJobs(host, ["default", "coder", "writer"]);
  await read(
    host,
    `HERMES_HOME=~/.hermes setsid -f ${endless("own")} >/dev/null 2>&1
    HERMES_HOME=~/.hermes-work HERMES_SUPERVISED_CHILD=1 setsid -f systemd-run --user --scope \\
      --unit hermes-worker-cron-other ${endless("other-home")} >/dev/null 2>&1`,
  );
  await makeJobsDue(host);
  await onH1("restart");
  await untilEndless(host, endlessOf(["default", "coder", "writer"], ...bystanders));
  expect(await read(host, "systemctl --user list-units --no-legend 'hermes-worker-cron-*-exec-*' | wc -l")).toBe("3");

  await onH1("stop", "--profile", "coder", "--no-drain");
  expect(await endlessOn(host)).toEqual(endlessOf(["default", "writer"], ...bystanders));
  await makeJobsDue(host);
  await onH1("start", "--profile", "coder");
  await untilEndless(host, endlessOf(["default", "coder", "writer"], ...bystanders));

  spec().profiles.writer.parked = true;
  await applyH1();
  expect(await endlessOn(host)).toEqual(endlessOf(["default", "coder"], ...bystanders));
  expect(await read(host, "ls .hermes/profiles")).toBe("coder");
});

test("stop --no-drain ends every job of the host's agents, and so does removing the host", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await onH1("stop", "--no-drain");
  expect(await endlessOn(host)).toEqual(endlessOf([], ...bystanders));

  await makeJobsDue(host);
  await onH1("start");
  await untilEndless(host, endlessOf(["default", "coder"], ...bystanders));
  await applyNow(targetNamed(project, "h1"), { leaving: true });
  expect(await endlessOn(host)).toEqual(endlessOf([], ...bystanders));
  expect(await read(host, "pgrep -af '[c]ron.scheduler' || true")).toBe("");
});
