import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { cached } from "../../lab/cache.js";

const program = fileURLToPath(new URL("../../../templates/backups", import.meta.url));
const python = cached("hermes/venv/bin/python");
let root: string;
const at = (path: string) => join(root, path);

function write(files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(at(path)), { recursive: true });
    fs.writeFileSync(at(path), text);
  }
}

beforeEach(() => {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "backup test #%?-")));
  write({ "home/config.yaml": "model: a\n" });
});
afterEach(() => fs.rmSync(root, { recursive: true }));

const run = (...args: string[]) => execFileSync(python, ["-ISB", ...args], { cwd: root, encoding: "utf8" });
const call = (command: string, args: object) => JSON.parse(run(program, command, JSON.stringify(args)));
const take = (more = {}) =>
  call("take", {
    home: at("home"),
    userHome: root,
    folder: at("kept"),
    manifest: "",
    releases: at("releases"),
    keep: 2,
    exclude: [],
    reason: "manual",
    ...more,
  });
function unpack(archive: string, more = {}) {
  fs.mkdirSync(at("side"));
  return call("unpack", { archive, into: at("side"), present: at("home"), releases: at("releases"), ...more });
}
const roundTrip = (more = {}) => unpack(at(`kept/${take(more).result.name}`), "profile" in more ? more : {});
const filesIn = (folder: string) =>
  execFileSync("find", [".", "-type", "f", "-printf", "%P\\0"], { cwd: at(folder), encoding: "utf8" })
    .split("\0")
    .filter(Boolean)
    .sort();
const zipOf = (entries: Record<string, string>) => {
  const script =
    "import json, sys, zipfile\nwith zipfile.ZipFile('given.zip', 'w') as z:\n for e in json.loads(sys.argv[1]).items(): z.writestr(*e)";
  run("-c", script, JSON.stringify(entries));
  return at("given.zip");
};

/** A process that has committed a row, which is still only in the write-ahead log. */
async function startWriter(path: string) {
  const script = `import sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.executescript("pragma journal_mode=wal; create table said (text); insert into said values ('hello')")
print(flush=True)
sys.stdin.read()`;
  const writer = spawn(python, ["-ISc", script, at(path)]);
  onTestFinished(() => void writer.kill());
  await once(writer.stdout, "data");
  return writer;
}

test("an archive holds what cannot be rebuilt, and neither process records nor what can", () => {
  const precious = [
    ".env",
    "auth.json",
    "config.yaml",
    "memories/ü \"'\n$x.md",
    "profiles/.off/old/.env",
    "skills/hermes-agent/SKILL.md",
    "workspace/Thumbs.db",
    "workspace/app/.git/HEAD",
    "workspace/backups/processes.json",
    "workspace/my-journal",
    "workspace/venv/notes.md",
  ];
  const dispensable = [
    ".drain_request.json",
    "gateway.pid",
    "gateway_state.json",
    "hermes-agent/run.py",
    "plugins/x/.venv/pyvenv.cfg",
    "plugins/x/node_modules/y.js",
    "profiles/coder/gateway.lock",
    "workspace/downloads/big.iso",
  ];
  write(Object.fromEntries([...precious, ...dispensable].map((path) => [`home/${path}`, path])));
  fs.chmodSync(at("home/workspace/my-journal"), 0o755);
  fs.utimesSync(at("home/.env"), 0, 0);
  execFileSync("mkfifo", [at("home/pipe")]);

  expect(roundTrip({ exclude: ["workspace/downloads"] }).result.files).toBe(precious.length);
  expect(filesIn("side/restored")).toEqual(precious);
  for (const path of precious) expect(fs.readFileSync(at(`side/restored/${path}`), "utf8")).toBe(path);
  expect(fs.statSync(at("side/restored/workspace/my-journal")).mode & 0o777).toBe(0o755);
});

const toolList = JSON.stringify({ packages: { python: { entry: "python-3.14-linux-x64" }, venv: {} } });
const downloads = [
  "cache/uv",
  "installs/0123456789abcdef",
  "models/listed.gguf",
  "profiles/coder/cache/mcp-npx",
  "runtimes/llamacpp",
  "tools/facts.json",
  "tools/python-3.14-linux-x64",
];
const besideDownloads = [
  "cache/images/sent.png",
  "config.yaml",
  "installs/notes.md",
  "models/my-finetune.gguf",
  "profiles/coder/.env",
  "profiles/coder/tools/python-3.14-linux-x64/mine",
  "runtimes/mine",
  "skills/x/cache/uv/data",
  "skills/x/models/listed.gguf",
  "tools/mine.py",
  "uv.lock",
];
/** A home that PM has installed in, by path within it. */
const pmHome = () => ({
  ...Object.fromEntries(besideDownloads.map((path) => [path, path])),
  ...Object.fromEntries(downloads.map((path) => [/\.(json|gguf)$/.test(path) ? path : `${path}/bin/file`, "fetched"])),
  "tools/facts.json": toolList,
});
const inFolder = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const writeCatalog = () =>
  write({ "releases/0.22.2-a/src/hermes_cli/local_runtime/catalog.json": '[{"path": "Q4/listed.gguf"}]' });
const findKept = (more = {}) =>
  call("find-kept", {
    home: at("home"),
    releases: at("releases"),
    present: at("home"),
    restored: at("side/restored"),
    ...more,
  }).result;

test("what Hermes downloaded is in no archive and is kept by a restore, and a person's files beside it are saved", () => {
  write(inFolder("home", pmHome()));
  writeCatalog();
  expect(take().result.files).toBe(besideDownloads.length);
  roundTrip();
  expect(filesIn("side/restored")).toEqual(besideDownloads);
  expect(findKept().sort()).toEqual(downloads.map((path) => [path, path]));
});

test("an earlier archive's downloads and process records are not unpacked", () => {
  writeCatalog();
  const records = [
    "state/gateway.lifecycle.json",
    ".hermes-update-in-progress",
    "profiles/coder/cron/external-workers/1.json",
    "cron/.tick.lock",
    "spawn-ledger.json",
  ];
  unpack(zipOf({ ...pmHome(), ...Object.fromEntries(records.map((path) => [path, "{}"])) }));
  expect(filesIn("side/restored")).toEqual(besideDownloads);
});

test.each(["not JSON", "[]", '{"packages": {"hammer": "steel"}}', '{"packages": {}}'])(
  "without PM, `tools` and `models` are data, even with a facts.json of %s",
  (facts) => {
    const files = { "models/listed.gguf": "", "tools/.staging-x/a": "", "tools/facts.json": facts };
    write(inFolder("home", files));
    roundTrip();
    expect(filesIn("side/restored")).toEqual(["config.yaml", ...Object.keys(files)]);
    expect(findKept()).toEqual([]);
  },
);

test("downloads follow a profile that was parked meanwhile, and a link to another disk stays a link", () => {
  write({ "home/profiles/.off/coder/node/x": "", "side/restored/profiles/coder/.env": "", "disk/uv/x": "" });
  fs.symlinkSync(at("disk"), at("home/cache"));
  expect(findKept()).toEqual([
    ["profiles/.off/coder/node", "profiles/coder/node"],
    ["cache", "cache"],
  ]);
  expect(findKept({ profile: "default" })).toEqual([["cache", "cache"]]);
  expect(findKept({ present: at("gone") })).toEqual([]);
});

test("a database in use is saved with what its log holds", async () => {
  await startWriter("home/state.db");
  roundTrip();
  expect(filesIn("side/restored")).toEqual(["config.yaml", "state.db"]);
  expect(
    run(
      "-c",
      "import sqlite3; print(*sqlite3.connect('side/restored/state.db').execute('select * from said').fetchone())",
    ),
  ).toBe("hello\n");
});

test("data behind a link is saved, and other links come back as links", () => {
  write({
    "dotfiles/SOUL.md": "kind",
    "disk/memories/a.md": "a",
    "src/app/code": "",
    "home/auth.json": "{}",
    "home/profiles/p/.env": "",
    ".honcho/config.json": "{}",
  });
  fs.symlinkSync(at("dotfiles/SOUL.md"), at("home/SOUL.md"));
  fs.symlinkSync(at("disk/memories"), at("home/memories"));
  fs.symlinkSync(at("home/auth.json"), at("home/profiles/p/auth.json"));
  for (const name of ["app", "gone"]) fs.symlinkSync(at("src/app"), at(`home/${name}`));
  const { name } = take().result;
  fs.rmSync(at("home/gone"));

  expect(unpack(at(`kept/${name}`)).result.linksLeftOut).toEqual([`gone -> ${at("src/app")}`]);
  expect(filesIn("side")).toEqual([
    "_external/.honcho/config.json",
    ...["SOUL.md", "auth.json", "config.yaml", "memories/a.md", "profiles/p/.env"].map((path) => `restored/${path}`),
  ]);
  expect(fs.readlinkSync(at("side/restored/profiles/p/auth.json"))).toBe("../../auth.json");
  expect(fs.readlinkSync(at("side/restored/app"))).toBe(at("src/app"));
});

test.each([
  { when: "the home was wiped", damage: () => fs.rmSync(at("home/config.yaml")), problem: "holds no agent" },
  {
    when: "state.db was overwritten",
    damage: () => write({ "home/state.db": "rubbish".repeat(99) }),
    problem: "state.db",
  },
  {
    when: "the disk with its memories is unplugged",
    damage: () => fs.symlinkSync(at("nowhere"), at("home/memories")),
    problem: "not there",
  },
  {
    when: "an index no longer matches its table",
    damage: () =>
      run(
        "-c",
        `import sqlite3; sqlite3.connect("home/kanban.db").executescript("""create table t (a, b); create index i on t (a);
        insert into t values (1, 2); pragma writable_schema=on; update sqlite_master set sql='create index i on t (b)' where name='i'""")`,
      ),
    problem: "kanban.db is damaged",
  },
])("a backup fails, and displaces nothing, when $when", ({ damage, problem }) => {
  take({ keep: 1 });
  const before = filesIn("kept");
  damage();
  expect(take({ keep: 1 }).problem).toContain(problem);
  expect(filesIn("kept")).toEqual(before);
});

test("retention counts each reason apart, and leaves other people's files alone", () => {
  write({ "kept/hermes-backup-2026.zip": "theirs" });
  const names = ["scheduled", "manual", "manual"].map((reason) => take({ reason, keep: 1 }).result.name);
  expect(filesIn("kept").filter((name) => name.endsWith(".zip"))).toEqual(
    [names[0], names[2], "hermes-backup-2026.zip"].sort(),
  );
});

test("the archive that is spared outlasts the count", () => {
  const spare = take({ keep: 1 }).result.name;
  const { name } = take({ keep: 1, spare }).result;
  expect(filesIn("kept").filter((file) => file.endsWith(".zip"))).toEqual([spare, name]);
});

test("an archive of one profile holds none of its neighbours, and cannot pass for a whole home", () => {
  write({ "home/profiles/.off/coder/.env": "mine", "home/profiles/writer/.env": "theirs" });
  const archive = at(`kept/${take({ profile: "coder" }).result.name}`);
  expect(execFileSync("unzip", ["-Z1", archive], { encoding: "utf8" })).not.toMatch(/writer|config.yaml/);
  expect(unpack(archive).problem).toContain("holds only the profile coder");
  fs.rmdirSync(at("side"));
  unpack(archive, { profile: "coder" });
  expect(filesIn("side/restored")).toEqual([".env"]);
});

const described = (description: object) => ({
  ".hermes-fleet-backup.json": JSON.stringify({ format: 1, links: {}, ...description }),
});

test.each([
  { when: "a path climbs out", entries: { "../../escaped": "" }, problem: "outside the home" },
  { when: "a path is absolute", entries: { "/escaped": "" }, problem: "outside the home" },
  {
    when: "a link's name climbs out",
    entries: described({ links: { "../escaped": "x" } }),
    problem: "outside the home",
  },
  { when: "its database is damaged", entries: { "state.db": "rubbish".repeat(99) }, problem: "state.db is damaged" },
  { when: "it is from a later format", entries: described({ format: 2 }), problem: "newer hermes-fleet" },
])("an archive is refused when $when", ({ entries, problem }) => {
  expect(unpack(zipOf({ "config.yaml": "", ...entries })).problem).toContain(problem);
  expect(filesIn(".").filter((path) => path.includes("escaped"))).toEqual([]);
});

test("an archive with one changed byte is refused", () => {
  const archive = zipOf({ "config.yaml": "model: a" });
  fs.writeFileSync(archive, fs.readFileSync(archive, "latin1").replace("model: a", "model: b"), "latin1");
  expect(unpack(archive).problem).toContain("damaged");
});

test("an archive's links cannot lead later writes out of the home", () => {
  const links = { ".env": "../../escaped", logs: root, "a/up": "..", "a/up/out": "../escaped" };
  const { linksLeftOut } = unpack(zipOf({ "config.yaml": "", "a/file": "", ...described({ links }) })).result;
  expect(linksLeftOut).toEqual([".env -> ../../escaped", `logs -> ${root}`, "out -> ../escaped"]);
});

test("a home that someone zipped by hand is restored without its process records", () => {
  unpack(
    zipOf({
      ".hermes/config.yaml": "",
      ".hermes/gateway.pid": "",
      ".hermes/.drain_request.json": "",
      "__MACOSX/._x": "",
    }),
  );
  expect(filesIn("side/restored")).toEqual(["config.yaml"]);
});

test("only the chosen agent's writers are stopped, and lsof finds them where there is no /proc", async () => {
  write({ "home/profiles/coder/.env": "" });
  const [neighbour, writer] = [await startWriter("home/state.db"), await startWriter("home/profiles/coder/state.db")];
  const byLsof = "import sys; sys.path.append(sys.argv[1]); import writers; print(*writers.written_by_lsof())";
  expect(run("-c", byLsof, program)).toContain(`(${writer.pid}, '${at("home/profiles/coder/state.db")}')`);

  const ended = once(writer, "exit");
  expect(call("stop-writers", { home: at("home"), profile: "coder" }).result).toEqual([
    `process ${writer.pid} had profiles/coder/state.db open`,
  ]);
  await ended;
  expect(neighbour.exitCode ?? neighbour.signalCode).toBeNull();
});

test("a live rotating login outlasts a restore, and a broken or empty one does not", () => {
  const login = (token: string) => JSON.stringify({ providers: { nous: { refresh_token: token } } });
  write({
    "home/auth.json": login("rotated").slice(0, -2),
    "home/profiles/.off/coder/auth.json": login("rotated"),
    "home/profiles/writer/auth.json": "{}",
  });
  const restored = ["side/auth.json", "side/profiles/coder/auth.json", "side/profiles/writer/auth.json"];
  write(Object.fromEntries(restored.map((path) => [path, login("archived")])));
  call("keep-logins", { present: at("home"), restored: at("side"), whole: true });
  expect(restored.map((path) => fs.readFileSync(at(path), "utf8"))).toEqual(
    ["archived", "rotated", "archived"].map(login),
  );
});

test("a name that is not UTF-8 is saved, and comes back byte for byte", () => {
  const names = [Buffer.from("caf\xe9", "latin1"), Buffer.from("caf\ufffd%E9")];
  const pathOf = (folder: string, name: Buffer) => Buffer.concat([Buffer.from(at(`${folder}/`)), name]);
  for (const name of names) {
    fs.mkdirSync(pathOf("home", name));
    fs.writeFileSync(Buffer.concat([pathOf("home", name), Buffer.from("/"), name]), name);
  }
  expect(roundTrip().result.files).toBe(3);
  for (const name of names) {
    expect(fs.readFileSync(Buffer.concat([pathOf("side/restored", name), Buffer.from("/"), name]))).toEqual(name);
  }
});

test("an archive that a wrong clock dated in the future does not outlive later ones", () => {
  const { name } = take().result;
  for (const ending of ["", ".json"]) {
    fs.renameSync(at(`kept/${name}${ending}`), at(`kept/hermes-20990101T000000Z-manual.zip${ending}`));
  }
  const later = [take().result.name, take().result.name];
  expect(filesIn("kept").filter((file) => file.endsWith(".zip"))).toEqual(later);
});

test.each([
  ["coder", /keeps chats of coder in the default profile's/],
  ["default", /keeps chats of coder in the default profile's/],
  ["writer", undefined],
])("restoring only %s from a home whose database holds coder's chats", (profile, problem) => {
  write({ "home/profiles/coder/config.yaml": "", "home/profiles/writer/config.yaml": "" });
  const rows = "('1', 'agent:main:telegram:dm:1'), ('2', 'agent:coder:telegram:dm:1'), ('3', null)";
  execFileSync("sqlite3", [
    at("home/state.db"),
    `create table sessions (id, session_key); insert into sessions values ${rows}`,
  ]);
  expect(call("shared-chats", { database: at("home/state.db"), profile }).result).toEqual(
    problem ? { coder: ["2"] } : {},
  );
  expect(unpack(at(`kept/${take().result.name}`), { profile }).problem).toEqual(
    problem && expect.stringMatching(problem),
  );
});
