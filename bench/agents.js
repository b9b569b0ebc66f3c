// `agents` on a large state.db, beside a small one with the same last week.
// usage: scripts/bench agents [MEGABYTES] [ROUNDS]
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../test/lab/cache.js";
import { output, startLab } from "../test/lab/index.js";
import { checkout } from "../test/support/project.js";
import { fleet } from "./support/commands.js";
import { atMost, printTable, Samples } from "./support/measure.js";
import { projectOn } from "./support/work.js";

const [large = 1000, rounds = 5] = process.argv.slice(2).map(Number);
const lab = await startLab({ hosts: 2 });
const samples = new Samples(lab);
const project = projectOn(lab);
const now = Math.floor(Date.now() / 1000);

/** As real Hermes makes it, in base64. */
function emptyDatabase() {
  const path = join(project.root, "empty.db");
  execFileSync(join(cached("hermes/venv"), "bin/python"), ["-I", join(checkout, "test/support/state-db.py")], {
    input: JSON.stringify({ path, turns: [] }),
    env: { HOME: project.root },
  });
  return readFileSync(path, "base64");
}

async function grow(host, megabytes, empty) {
  const program = readFileSync(join(import.meta.dirname, "support/grow-state.py"), "utf8");
  const script = `printf %s ${empty} | base64 -d >.hermes/state.db
    python3 - .hermes/state.db ${megabytes} ${now} <<'END'\n${program}END`;
  return `${Number(await output(host.run(script)))} MB`;
}

async function agents({ name }) {
  const { totals } = JSON.parse((await fleet(project, "agents", "--json", "--host", name)).output);
  if (totals.uncounted > 0 || totals.usage.tokens.total !== 1_000_000) throw new Error(JSON.stringify(totals));
}

async function compare(what, sizes) {
  const names = sizes.map((size) => `${what}, ${size}`);
  await samples.interleave(
    rounds,
    Object.fromEntries(lab.hosts.map((host, index) => [names[index], () => agents(host)])),
  );
  return atMost(`${what}, times the time`, samples.ratio(names[1], names[0]), 2);
}

try {
  project.inventory.defaults.profiles = { coder: {} };
  project.declare();
  await fleet(project, "up", "--yes");
  const empty = emptyDatabase();
  const sizes = [await grow(lab.hosts[0], Math.ceil(large / 10), empty), await grow(lab.hosts[1], large, empty)];
  const alone = await compare("agents", sizes);

  // The slower case: before 0.21, a second profile keeps its chats in the same database.
  const share = "UPDATE sessions SET session_key = 'agent:coder:telegram:dm:1' WHERE rowid = 1";
  const script = `python3 -c "import sqlite3; sqlite3.connect('.hermes/state.db').executescript('''${share}''')"`;
  for (const host of lab.hosts) await output(host.run(script));
  const shared = await compare("agents, shared database", sizes);

  samples.print("One host, with 1,000 chats in its last week");
  printTable("Targets", [alone, shared]);
} finally {
  project.remove();
  await lab.stop();
}
