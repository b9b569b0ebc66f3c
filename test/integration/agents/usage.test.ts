// The usage probe, run by this machine's sh on databases that real Hermes 0.19 wrote.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { readUsage, usageProbe } from "../../../components/agents/host/usage.js";
import { prelude } from "../../../src/converge/scripts.js";
import { sha256 } from "../../../src/hash.js";
import { askPython } from "../formats/python.js";

const root = fs.mkdtempSync(join(tmpdir(), "fleet usage?#%'-"));
const [hour, day] = [3600, 86_400];
const noon = (Math.floor(Date.now() / 1000 / day) - 1) * day + 12 * hour;
const since = new Date((noon - 6 * day) * 1000);
const iso = (seconds) => new Date(seconds * 1000).toISOString();
const priced = (cost) => ({ estimated_cost_usd: cost, cost_status: "estimated" });

function record(path, turns) {
  fs.mkdirSync(dirname(path), { recursive: true });
  askPython(new URL("../../support/state-db.py", import.meta.url), { path, turns });
}
const sql = (path, text) => execFileSync("sqlite3", [path, text]);

/** A host whose profiles each start with a copy of a database that has one turn of 110 tokens. */
function hostWith(profiles, { version = "0.19.0", channels = ["api_server"] } = {}) {
  const home = fs.mkdtempSync(join(root, "home-"));
  const hermesHome = join(home, ".hermes");
  const database = (name) => join(hermesHome, name === "default" ? "" : `profiles/${name}`, "state.db");
  for (const name of ["default", ...profiles]) fs.cpSync(join(root, "one-turn.db"), database(name));
  const target = {
    machine: { home, platform: "linux-x64", user: "agent" },
    release: { hermesHome, version },
    profiles: { hermesHome, states: Object.fromEntries(profiles.map((name) => [name, "multiplexed"])) },
    services: { gateway: { gateway: { home: hermesHome, channels, profiles } } },
  };
  const read = () => {
    const input = `${prelude(target.machine)}\n${usageProbe(target, since).script}`;
    const printed = execFileSync("sh", { input, encoding: "utf8", stdio: "pipe" });
    expect(printed).not.toContain("private");
    return Object.fromEntries(readUsage(target, since, { output: () => printed }));
  };
  return { database, read, target };
}

/** Another process that has run some SQL and still has the database open. */
async function holding(path, text) {
  const child = spawn("sqlite3", ["-bail", path], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.write(`.output /dev/null\n${text};\n.output\nSELECT 'ready';\n`);
  await once(child.stdout, "data");
  return child;
}

const contentsOf = (folder) =>
  Object.fromEntries(fs.readdirSync(folder).map((name) => [name, sha256(fs.readFileSync(join(folder, name)))]));

beforeAll(() => {
  record(join(root, "one-turn.db"), [{ session: "a", at: noon, input_tokens: 100, output_tokens: 10, ...priced(0.5) }]);
});
afterAll(() => fs.rmSync(root, { recursive: true }));

test("a period has its own turns by day, side tasks and cache included, and a share of a chat that spans its start", () => {
  const { database, read } = hostWith(["long", "idle"]);
  record(database("default"), [
    { session: "old", at: noon - 30 * day, input_tokens: 9000, ...priced(9) },
    { session: "b", at: noon - day, input_tokens: 1, cache_read_tokens: 20, cache_write_tokens: 300, ...priced(0.25) },
    { session: "b", at: noon - day + 5, task: "title_generation", output_tokens: 4000, estimated_cost_usd: 0.125 },
  ]);
  const turn = { session: "a", input_tokens: 1000, ...priced(1) };
  for (const name of ["long", "idle"]) fs.rmSync(database(name));
  record(
    database("long"),
    [40, 30, 20, 2].map((age) => ({ ...turn, at: noon - age * day })),
  );
  record(database("idle"), [{ ...turn, at: noon - 50 * day }]);

  const found = read();
  expect(found.default.usage).toMatchObject({
    calls: 3,
    tokens: { input: 101, output: 4010, cacheRead: 20, cacheWrite: 300, total: 4431 },
    estimatedCostUsd: 0.875,
    isApproximate: false,
    days: [
      { date: iso(noon - day).slice(0, 10), tokens: { total: 4321 } },
      { date: iso(noon).slice(0, 10), tokens: { total: 110 } },
    ],
  });
  expect(found.long.usage).toMatchObject({ tokens: { total: 1000 }, estimatedCostUsd: 1, isApproximate: true });
  expect(found.idle).toMatchObject({ usage: { calls: 0, days: [] }, lastActivityAt: iso(noon - 50 * day + 1) });
});

test("a cost that Hermes does not know is not zero, and one that a subscription covers is", () => {
  const { database, read } = hostWith(["local", "mixed", "covered"]);
  const status = (value) => `UPDATE session_model_usage SET estimated_cost_usd = 0, cost_status = '${value}'`;
  sql(database("local"), status("unknown"));
  sql(database("covered"), status("included"));
  record(database("mixed"), [{ session: "b", at: noon, input_tokens: 5, cost_status: "unknown" }]);
  const { local, mixed, covered } = read();
  expect([local, mixed, covered].map(({ usage }) => [usage.estimatedCostUsd, usage.minimumCostUsd])).toEqual([
    [null, undefined],
    [null, 0.5],
    [0, undefined],
  ]);
});

test("chats in the default profile's database count for the profile that had them", () => {
  const { database, read } = hostWith(["coder", "writer"], { channels: ["telegram"] });
  fs.rmSync(database("writer"));
  record(database("default"), [
    { session: "w", at: noon - 20 * day, key: "agent:writer:telegram:dm:1", input_tokens: 1 },
    { session: "sub", at: noon - hour, profile: "coder", input_tokens: 2000 },
    { session: "c", at: noon + hour, key: "agent:coder:telegram:dm:1", input_tokens: 30_000 },
    { session: "r", at: noon + 2 * hour, key: "agent:removed:telegram:dm:1", input_tokens: 400_000 },
  ]);
  expect(Object.values(read()).map(({ usage, lastActivityAt }) => [usage.tokens.total, lastActivityAt])).toEqual([
    [110, iso(noon + 1)],
    [32_110, iso(noon + hour + 1)],
    [0, iso(noon - 20 * day + 1)],
  ]);

  sql(database("default"), "UPDATE session_model_usage SET first_seen = 1, last_seen = 1 WHERE session_id = 'a'");
  expect(read().default).toMatchObject({ usage: { calls: 0 }, lastActivityAt: iso(noon + 1) });

  fs.writeFileSync(database("default"), "private".repeat(1000));
  expect(read().coder).toEqual({ usage: null, usageProblem: expect.stringMatching(/default profile's.*damaged/) });
});

test("a database from before the table of usage, and a parked profile's, are read too", () => {
  const { database, read } = hostWith(["parked"]);
  sql(database("default"), "DROP TABLE session_model_usage; ALTER TABLE sessions DROP COLUMN profile_name");
  fs.mkdirSync(dirname(database(".off")));
  fs.renameSync(dirname(database("parked")), dirname(database(".off/parked")));
  const whole = { usage: { tokens: { total: 110 }, estimatedCostUsd: 0.5 } };
  expect(read()).toMatchObject({ default: whole, parked: whole });
});

test("turns that are only in the write-ahead log count, and reading changes no file", async () => {
  const names = ["closed", "live", "crashed", "writing", "journal"];
  const { database, read } = hostWith(names);
  const more = "UPDATE session_model_usage SET input_tokens = input_tokens + 1";
  await holding(database("live"), more);
  await holding(database("writing"), `${more}; BEGIN IMMEDIATE; ${more}`);
  await holding(database("journal"), `PRAGMA journal_mode = DELETE; BEGIN IMMEDIATE; ${more}`);
  const crashed = await holding(database("crashed"), more);
  crashed.kill("SIGKILL");
  await once(crashed, "exit");

  const files = () => names.map((name) => contentsOf(dirname(database(name))));
  const before = files();
  const found = read();
  expect(names.map((name) => found[name].usage?.tokens.total ?? found[name])).toEqual([110, 111, 111, 111, 110]);
  expect(files()).toEqual(before);

  fs.rmSync(`${database("crashed")}-shm`);
  expect(read().crashed.usage.tokens.total).toBe(111);
});

test("with a rollback journal, a writer that never waits is never refused", async () => {
  const { database, target } = hostWith([]);
  const writer = await holding(database("default"), "PRAGMA journal_mode = DELETE; PRAGMA synchronous = OFF");
  const exited = once(writer, "exit");
  const writing = setInterval(
    () => writer.stdin.write("UPDATE session_model_usage SET output_tokens = output_tokens + 1;\n"),
    1,
  );
  const reader = spawn("sh", { stdio: ["pipe", "ignore", "inherit"] });
  reader.stdin.end(`${prelude(target.machine)}\nfor _ in 1 2 3; do ${usageProbe(target, since).script}; done`);
  await once(reader, "exit");
  clearInterval(writing);
  writer.stdin.end();
  expect((await exited)[0]).toBe(0);
});

test("each bad database makes only its own agent's figures unknown", async () => {
  const replace = (make) => (path) => (fs.rmSync(path), make(path));
  const cases = {
    locked: [/locked/, (path) => holding(path, "PRAGMA locking_mode = EXCLUSIVE; UPDATE sessions SET model = 'x'")],
    exclusive: [/locked/, (path) => holding(path, "PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")],
    garbage: [/damaged/, (path) => fs.writeFileSync(path, "private".repeat(1000))],
    cut: [/damaged/, (path) => fs.truncateSync(path, 20_000)],
    huge: [/damaged/, (path) => (fs.writeFileSync(path, ""), fs.truncateSync(path, 200 * 1024 ** 3))],
    text: [/damaged/, (path) => sql(path, "UPDATE session_model_usage SET input_tokens = 'private'")],
    negative: [/damaged/, (path) => sql(path, "UPDATE session_model_usage SET estimated_cost_usd = -1")],
    newer: [/newer Hermes/, (path) => sql(path, "UPDATE schema_version SET version = 34")],
    renamed: [/lacks/, (path) => sql(path, "ALTER TABLE session_model_usage RENAME input_tokens TO private")],
    pipe: [/not a regular file/, replace((path) => execFileSync("mkfifo", [path]))],
    "pipe-log": [/not a regular file/, (path) => execFileSync("mkfifo", [`${path}-wal`])],
    link: [/a link/, replace((path) => fs.symlinkSync(join(root, "one-turn.db"), path))],
    gone: [/not on the host/, (path) => fs.rmSync(dirname(path), { recursive: true })],
    endless: [
      /too long/,
      (path) =>
        sql(
          path,
          `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000)
          INSERT INTO session_model_usage (session_id, model, input_tokens, first_seen, last_seen)
          SELECT 'a', i, 1, 1, ${noon} FROM n;
          DROP TRIGGER messages_fts_insert; DROP TRIGGER messages_fts_trigram_insert;
          INSERT INTO messages (session_id, role, timestamp) SELECT 'a', 'user', 2 FROM session_model_usage`,
        ),
    ],
  };
  const { database, read } = hostWith(Object.keys(cases));
  for (const [name, [, damage]] of Object.entries(cases)) await damage(database(name));
  const found = read();
  expect(found.default.usage.tokens.total).toBe(110);
  for (const [name, [problem]] of Object.entries(cases)) {
    expect.soft(found[name], name).toEqual({ usage: null, usageProblem: expect.stringMatching(problem) });
  }
});

test("a host with no Python has unknown figures", () => {
  const found = readUsage(hostWith([]).target, since, { output: () => "" });
  expect(found.get("default")).toEqual({ usage: null, usageProblem: expect.stringContaining("no Python") });
});
