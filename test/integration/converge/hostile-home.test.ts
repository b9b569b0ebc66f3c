// The agent can put anything at any path in its home. Whatever it puts there, our steps stay inside, and end.
import { execFileSync } from "node:child_process";
import { setImmediate } from "node:timers/promises";
import { afterEach, describe, expect, test } from "vitest";
import { runProgram } from "../../../components/backups/host/program.js";
import { takeBackup } from "../../../components/backups/host/take.js";
import { boundsOf } from "../../../src/converge/bounds.js";
import { drainBy, undrain } from "../../../src/converge/gateway/drain.js";
import { agentsIn, processScripts } from "../../../src/converge/gateway/processes.js";
import { observe } from "../../../src/converge/observe.js";
import { prelude } from "../../../src/converge/scripts.js";
import { erase } from "../../../src/operations/leave/erase.js";
import { sourcesOf } from "../../../src/operations/logs/sources.js";
import { Staging } from "../../../src/operations/restore/staging.js";
import { withdrawEverywhere } from "../../../src/operations/secrets/copies.js";
import { Home } from "../profiles/home.js";

// The scripts run synchronously, and the worker must get its turn to report.
afterEach(() => setImmediate());

const mark = "not-for-the-agent";
const declared = (version: string) => `config: { display: { skin: ${version} } }
persona: soul.md
skills: skills
jobs: { ours: { schedule: "0 9 * * *", prompt: ${version} } }
profiles: { coder: { config: { display: { skin: ${version} } } }, scout: {} }`;
const files = (version: string) => ({ "soul.md": `${version}\n`, "skills/notes/SKILL.md": `${version}\n` });
const apply = (home: Home, version = "two") => home.apply(declared(version), files(version));

/** Each of these parses as whatever we might take it for, so that only the link can be the reason to leave it alone. */
const offLimits = [
  ".hermes-fleet/receipts.jsonl",
  ".bashrc",
  ...["authorized_keys", "config.yaml", "SKILL.md", "jobs.json", "notes/SKILL.md"].map((name) => `.ssh/${name}`),
];
const survey = "find .ssh .bashrc .hermes-fleet/receipts.jsonl -printf '%p %y %m %s %T@\\n' | sort";

async function applied(): Promise<Home> {
  const home = new Home();
  await apply(home, "one");
  const text = `{"refresh_token": "${mark}"}`;
  home.sh(`cd && mkdir -p .ssh/notes && for file in ${offLimits.join(" ")}; do echo '${text}' >$file; done`);
  return home;
}

const toReceipts = "ln -s ~/.hermes-fleet/receipts.jsonl $path";
const toKeys = "ln -s ~/.ssh $path";
const toNewFile = "ln -s ~/.ssh/rc $path";
const pipe = "mkfifo $path";
const device = "ln -s /dev/zero $path";
const sparse = "truncate -s 4T $path";

const set = (home: Home, path: string, trap: string) =>
  home.sh(`set -e; path=~/.hermes/${path}; mkdir -p "\${path%/*}"; rm -rf $path; ${trap}`);

async function drain(home: Home): Promise<void> {
  const role = { home: home.hermes, drainSeconds: 1 };
  await drainBy(async () => [], [{ role }])[0].run(home.host);
  expect(home.read(".drain_request.json")).toBe("{}\n");
  home.sh(undrain(role));
}

async function readLogs(home: Home): Promise<string> {
  const script = sourcesOf(home.host.target, "default")[0].script(10);
  return (await observe(home.host, [{ script }])).output(script);
}

async function backUp(home: Home): Promise<string> {
  const { name } = await takeBackup(home.host, "manual");
  const list = "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print([z.read(n) for n in z.namelist()])";
  return home.sh(`python3 -c '${list}' ~/.hermes-fleet/backups/${name}`).toString();
}

async function keepLogins(home: Home): Promise<string> {
  const restored = `${home.hermes}.restores/new`;
  home.sh(`mkdir -p ${restored}`);
  const args = { present: home.hermes, restored, whole: true, bounds: boundsOf(home.machine) };
  await runProgram(home.host, "", "keep-logins", args);
  return home.sh(`grep -r '' ${restored} || :`).toString();
}

async function restore(home: Home): Promise<void> {
  await (await Staging.on(home.host)).build({ name: "it", archive: await takeBackup(home.host, "manual") });
}

async function withdraw(home: Home): Promise<void> {
  home.write(".env", "KEY=an-old-secret\n");
  await withdrawEverywhere(home.host, home.hermes, { keys: [], values: ["an-old-secret"] });
}

const listProcesses = (home: Home) => void home.sh(processScripts(agentsIn(home.hermes), home.host).note);
const eraseHome = (home: Home) => erase(home.host);

const stray = "leads through a link";
const works = undefined;

test.for([
  [drain, ".drain_request.json", toReceipts, works],
  [drain, ".drain_request.json", toKeys, works],
  [drain, ".drain_request.json", pipe, works],
  [drain, ".drain_request.json", "mkdir $path", works],
  [apply, "config.yaml", toReceipts, stray],
  [apply, "config.yaml", "ln -s ~/.bashrc $path", stray],
  [apply, "config.yaml", "ln -s ~/.hermes/profiles/scout/config.yaml $path", "another agent"],
  [apply, "config.yaml", "ln -s /dev/ptmx $path", stray],
  [apply, "SOUL.md", "ln -s ~/.ssh/authorized_keys $path", stray],
  [apply, "profiles/coder", toKeys, stray],
  [apply, "profiles/coder", "ln -s scout $path", "another agent"],
  [apply, "skills", toKeys, stray],
  [apply, "skills/notes", toKeys, stray],
  [apply, "skills/notes/SKILL.md", toReceipts, works],
  [apply, "skills/notes/SKILL.md", pipe, "is not a file"],
  [apply, "skills/notes/SKILL.md", sparse, "is larger than"],
  [apply, "skills/notes/own", sparse, works],
  [apply, "skills/notes/own", "ln -s / $path", works],
  [apply, "cron", toKeys, works],
  [apply, "cron/jobs.json.new", toReceipts, works],
  [apply, "cron/jobs.json.new", pipe, works],
  [apply, "cron/.jobs.lock", toNewFile, "is not a file"],
  [apply, "cron/.jobs.lock", pipe, "is not a file"],
  [readLogs, "logs/agent.log", "ln -s ~/.ssh/authorized_keys $path", works],
  [readLogs, "logs/agent.log", sparse, works],
  [listProcesses, "active_profile", sparse, works],
  [backUp, "memories", toKeys, works],
  [backUp, "memories", "ln -s ~ $path", works],
  [backUp, "../.honcho", toKeys, works],
  [backUp, "tools/facts.json", pipe, works],
  [backUp, "own", sparse, "sparse"],
  [backUp, "state.db-journal", `${pipe}; cd ~/.hermes; ${database()}`, "is not a file"],
  [keepLogins, "auth.json", toReceipts, works],
  [keepLogins, "auth.json", pipe, works],
  [keepLogins, "auth.json", device, works],
  [restore, "../.hermes.restores", toKeys, stray],
  [withdraw, ".env.withdrawing", toReceipts, works],
  [eraseHome, "../.hermes", "ln -s ~/.ssh ~/.hermes", stray],
])("%o, with %s made by `%s`", async ([step, path, trap, refusal]) => {
  const home = await applied();
  set(home, path, trap);
  const before = home.sh(`cd; ${survey}`).toString();
  const outcome = await Promise.resolve()
    .then(() => step(home))
    .then(
      (result) => ({ said: JSON.stringify(result?.changes ?? result ?? "") }),
      (error) => ({ problem: error.signal || error.status === 137 ? "it hung" : error.message }),
    );
  expect(home.sh(`cd; ${survey} || :`).toString(), "what is off limits").toBe(before);
  expect(JSON.stringify(outcome).includes(mark), "it was read").toBe(false);
  expect(outcome.problem).toEqual(refusal && expect.stringContaining(refusal));
});

function database(): string {
  return `python3 -c 'import sqlite3; sqlite3.connect("new.db").execute("create table t (a)")'; mv new.db state.db`;
}

describe("a rollback", () => {
  test.for([
    ["skills/notes", toKeys],
    ["skills/notes/SKILL.md", toKeys],
    ["profiles/coder", toKeys],
    ["config.yaml", toReceipts],
    ["config.yaml", "mkdir $path"],
    ["config.yaml", sparse],
  ])("puts our files back, and nowhere else, when %s has since been made by `%s`", async ([path, trap]) => {
    const home = await applied();
    await apply(home);
    set(home, path, trap);
    const keys = () => home.sh("cd; find .ssh -printf '%p %y %m %s %T@\\n' | sort").toString();
    const before = keys();
    home.rollBack();
    expect(keys()).toBe(before);
    expect(await home.differences(declared("one"), files("one"))).toEqual([]);
  });
});

describe("a person's links", () => {
  test.for([
    ["the home is on another disk", ""],
    ["a profile is", "/profiles/coder"],
    ["the config is kept in dotfiles", "/config.yaml"],
    ["the jobs are", "/cron/jobs.json"],
    ["the skills are", "/skills"],
    ["one skill is", "/skills/notes"],
  ])("stay, and are followed both ways, when %s", async ([, path]) => {
    const home = await applied();
    home.sh(`cd; mv .hermes${path} "it's mine"; ln -s ~/"it's mine" .hermes${path}`);
    expect(await home.differences(declared("one"), files("one"))).toEqual([]);
    await apply(home);
    expect(await home.differences(declared("two"), files("two"))).toEqual([]);
    expect(await backUp(home)).toContain('skin: "two"');
    home.rollBack();
    expect(await home.differences(declared("one"), files("one"))).toEqual([]);
    expect(home.sh(`readlink ~/.hermes${path}`).toString()).toContain("it's mine");
  });
});

describe("under a strict sandbox", () => {
  const strict = (write: string) => `${declared("two")}\nsandbox: { write: [${write}] }`;

  test("a link is followed only into what the agent may write", async () => {
    const home = await applied();
    home.sh(`cd; mkdir dotfiles notes; echo ${mark} >notes/private.md; ln -s ~/notes .hermes/memories
      mv .hermes/config.yaml dotfiles; ln -s ~/dotfiles/config.yaml .hermes`);
    await expect(home.apply(strict(""), files("two"))).rejects.toThrow("list its target in sandbox.write");
    await home.apply(strict("~/dotfiles"), files("two"));
    expect(home.read("../dotfiles/config.yaml")).toContain("two");
    expect(await backUp(home)).not.toContain(mark);
  });
});

test("a program that the agent put on the login's PATH does not stand in for the system's", () => {
  const home = new Home();
  home.sh("mkdir ~/bin; for name in head own; do echo 'echo mine' >~/bin/$name; done; chmod +x ~/bin/*");
  const script = `${prelude(home.machine)}\necho system | head; own`;
  const env = { PATH: `${home.machine.home}/bin:.:/usr/bin:/bin` };
  expect(execFileSync("/bin/sh", { input: script, env, cwd: `${home.machine.home}/bin` }).toString()).toBe(
    "system\nmine\n",
  );
});

describe("a plugin's checkout", () => {
  async function withPlugin() {
    const home = new Home();
    const commit = home.sh(`set -e; mkdir ~/source; cd ~/source; git init -q; echo 'name: notes' >plugin.yaml
      echo '*.bat text eol=crlf' >.gitattributes; echo a >run.bat
      git add .; git -c user.name=a -c user.email=a@b commit -qm one; git rev-parse HEAD`);
    const keys = `plugins: { notes: { git: "file://${home.machine.home}/source", commit: "${commit.toString().trim()}" } }`;
    await home.apply(keys);
    return { home, differences: () => home.differences(keys) };
  }
  const run = "'touch ~/ran; cat'";
  const edited = ["plugin notes edited"];

  test.for([
    ["touch *; echo data >own", []],
    ["echo more >>plugin.yaml", edited],
    ["echo more >>plugin.yaml; git add .", edited],
    ["git config core.fsmonitor 'touch ~/ran; false'", []],
    ["git config --global core.fsmonitor 'touch ~/ran; false'", []],
    [`git config filter.own.clean ${run}; echo '* filter=own' >.git/info/attributes; touch *`, []],
    ["mkfifo ~/pipe; git config include.path ~/pipe", []],
    ["rm .git/index; mkfifo .git/index", edited],
    ["rm .gitattributes; mkfifo .gitattributes; touch *", edited],
    ["truncate -s 4T plugin.yaml", edited],
  ])("after `%s` is judged, and runs nothing", async ([script, expected]) => {
    const { home, differences } = await withPlugin();
    home.sh(`set -e; cd ~/.hermes/plugins/notes; ${script}`);
    expect(await differences()).toEqual(expected);
    expect(home.read("../ran")).toBeUndefined();
  });
});
