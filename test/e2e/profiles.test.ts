// Several agents on one Linux host. The tiny stand-in serves here; the slow tier has real Hermes answer.
import { rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { targetIn } from "../../components/declare.js";
import { driftOf } from "../../src/operations/drift.js";
import { loadInventory } from "../../src/inventory/load.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { applyTo, refusalOf } from "../support/direct.js";
import { apiKey, exits, gatewayUnit, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";

const coderKey = "coder-marker-81d0b6f2c7a94e35";
const fleet = useFleet({ env: { CODER_KEY: coderKey } });
// For the applies that run in this process.
vi.stubEnv("TEST_API_KEY", apiKey).stubEnv("CODER_KEY", coderKey);
const coder = "~/.hermes/profiles/coder";
const parkedCoder = "~/.hermes/profiles/.off/coder";
const jobsUnit = "hermes-fleet-jobs.service";

const onHost = (script) => read(fleet.hosts[0], script);
const spec = () => fleet.project.inventory.hosts.h1;
const configIn = async (folder) => parse(await onHost(`cat ${folder}/config.yaml`));
const jobsIn = async (folder) => JSON.parse(await onHost(`cat ${folder}/cron/jobs.json`)).jobs;
const drift = async (code) => (await exits(code, fleet.project.json("drift"))).hosts.h1;

async function up() {
  fleet.project.declare();
  return (await exits(0, fleet.project.json("up", "--yes"))).hosts.h1;
}

/** Edits a profile's jobs as Hermes would. `jobs` is the list. */
function editJobs(folder, python) {
  return onHost(`cd ${folder}/cron && python3 - <<'END'
import json
jobs = json.load(open("jobs.json"))["jobs"]
${python}
json.dump({"jobs": jobs}, open("jobs.json", "w"), indent=2)
END`);
}

let commits;

test("a profile gets its own settings, persona, skills, plugin and jobs, and the host's config without its secrets", async () => {
  const { project } = fleet;
  commits = (
    await onHost(`git init -q ~/notes && cd ~/notes && for version in 1 2; do
      echo "version: $version" >plugin.yaml && git add . && git -c user.name=a -c user.email=a@b commit -qm v && git rev-parse HEAD
    done`)
  ).split("\n");
  project.write("personas/coder.md", "You review code.\nBe terse-marker.\n");
  project.write("skills/review/SKILL.md", "# Review\nRead the diff-marker.\n");
  project.write("skills/review/old notes.md", "To be dropped.\n");
  project.write("prompts/digest.md", "Summarise 'today' $(date) prompt-marker\n");
  fleet.project.inventory.policy = { "tools-not-loaded": "ignore" };
  spec().jobs = { tidy: { schedule: "every 2h", prompt: "Tidy up." } };
  spec().profiles = {
    coder: {
      config: { approvals: { mode: "manual" } },
      env: { OPENAI_API_KEY: { secret: { env: "CODER_KEY" } } },
      persona: "personas/coder.md",
      skills: "skills",
      plugins: { notes: { git: "/home/agent/notes", commit: commits[0] } },
      jobs: { digest: { schedule: "0 9 * * *", promptFile: "prompts/digest.md" } },
    },
    writer: {},
  };
  const { changes } = await up();

  const inCoder = changes.filter(({ item }) => /profiles\/coder|profile coder/.test(item));
  expect(new Set(inCoder.map(({ kind, profile }) => `${profile} ${kind}`))).toEqual(
    new Set(["keys", "persona", "skill", "plugin", "job", "profile"].map((kind) => `coder ${kind}`)),
  );
  expect(await configIn("~/.hermes")).toMatchObject({ gateway: { multiplex_profiles: true } });
  expect(await configIn(coder)).toEqual({
    model: { provider: "custom", default: "mock", base_url: fleet.model.url },
    approvals: { mode: "manual" },
    plugins: { enabled: ["notes"] },
  });
  expect(await onHost(`cd ${coder} && cat .env SOUL.md plugins/notes/plugin.yaml`)).toBe(
    `OPENAI_API_KEY=${coderKey}\nYou review code.\nBe terse-marker.\nversion: 1`,
  );
  expect(await jobsIn(coder)).toMatchObject([{ name: "digest", prompt: "Summarise 'today' $(date) prompt-marker\n" }]);
  expect(await jobsIn("~/.hermes")).toMatchObject([{ name: "tidy", schedule: { kind: "interval", minutes: 120 } }]);
  expect(await runOf(fleet.hosts[0], jobsUnit)).not.toBe("");
  expect(project.state()).toContain("personas/coder.md");
  expect(project.state()).not.toMatch(/(coder|terse|diff|prompt)-marker/);
});

test("what Hermes and its user add is no drift; what they change of ours is, and its repair loses nothing", async () => {
  await onHost(`cd ${coder}
    echo learnt >skills/review/learnt.md && mkdir skills/own && echo own >skills/own/SKILL.md
    echo data >plugins/notes/data.db
    printf '# my comment\\nplugins: {enabled: [theirs, notes]}\\napprovals: {mode: manual}\\n' >config.yaml
    echo "model: {base_url: '${fleet.model.url}', default: mock, provider: custom}" >>config.yaml`);
  await editJobs(
    coder,
    `jobs[0].update(last_run_at="2026-01-01T09:00:00+00:00", last_status="ok", state="scheduled")
jobs.append({"id": "abcdef012345", "name": "from chat", "prompt": "Hi", "model_snapshot": "mock", "schedule": {}})`,
  );
  await drift(0);

  await onHost(`cd ${coder}
    sed -i 's/manual/off/; s/, notes//' config.yaml
    echo 'A lesson.' >>skills/review/SKILL.md && rm SOUL.md
    git -C plugins/notes fetch -q origin && git -C plugins/notes checkout -q ${commits[1]}`);
  await editJobs(coder, `jobs[0].update(enabled=False, state="paused")`);
  const { changes } = await drift(2);
  expect(changes.map(({ profile, kind, key, cause }) => [profile, kind, key, cause])).toEqual([
    ["coder", "keys", "approvals.mode", "edited"],
    ["coder", "keys", "plugins.enabled[notes]", "edited"],
    ["coder", "persona", undefined, "edited"],
    ["coder", "skill", undefined, "edited"],
    ["coder", "plugin", undefined, "edited"],
    ["coder", "job", "digest.enabled", "edited"],
  ]);
  expect(changes[3].diff).toContain("-A lesson.");

  fleet.project.write("prompts/digest.md", "A new prompt.\n");
  rmSync(`${fleet.project.root}/skills/review/old notes.md`);
  spec().profiles.coder.config.model = { default: "another" };
  fleet.project.declare();
  const preview = (await exits(0, fleet.project.json("preview"))).hosts.h1;
  expect(preview.notes.join("\n")).toMatch(/follow the change of model: "from chat"/);
  expect(preview.restarts).toEqual([gatewayUnit]);
  await up();

  expect(await onHost(`cat ${coder}/config.yaml`)).toContain("# my comment");
  expect(await configIn(coder)).toMatchObject({
    approvals: { mode: "manual" },
    plugins: { enabled: ["theirs", "notes"] },
  });
  expect(await onHost(`cd ${coder}/skills && find . -type f | sort`)).toBe(
    "./own/SKILL.md\n./review/.hermes-fleet\n./review/SKILL.md\n./review/learnt.md",
  );
  expect(await onHost("cd ~/.hermes-fleet/saved && cat SKILL.md.* plugin-notes.*/data.db")).toMatch(/A lesson.\ndata$/);
  expect(await jobsIn(coder)).toMatchObject([
    { name: "digest", prompt: "A new prompt.\n", enabled: true, state: "scheduled", last_status: "ok" },
    { name: "from chat", prompt: "Hi" },
  ]);
});

test("a change that fails puts back parked folders, files and jobs", async () => {
  const before = structuredClone(spec());
  const snapshot = `cd ~/.hermes && ls profiles && cat profiles/coder/{config.yaml,SOUL.md,plugins/notes/plugin.yaml}`;
  const was = await onHost(snapshot);
  Object.assign(spec().profiles.coder, { parked: true, persona: "prompts/digest.md", config: {} });
  spec().profiles.coder.plugins.notes.commit = commits[1];
  spec().profiles.coder.jobs = { other: { schedule: "every 5m", prompt: "Other." } };
  spec().profiles.newcomer = {};
  spec().env = { API_SERVER_PORT: "22" };
  expect(await refusalOf(fleet.project, fleet.hosts[0])).toContain("rolled back");

  expect(await onHost(snapshot)).toBe(was);
  expect((await jobsIn(coder)).map(({ name }) => name).sort()).toEqual(["digest", "from chat"]);
  fleet.project.inventory.hosts.h1 = before;
  fleet.project.declare();
  await drift(0);
});

test("a profile that another gateway serves, declared or not, is not served a second time", async () => {
  const start = (name) =>
    `systemd-run --user --quiet --unit=by-hand-${name} ~/.local/bin/hermes -p ${name} gateway run`;
  await onHost(`mkdir ~/.hermes/profiles/theirs && ${start("writer")} && ${start("theirs")}`);
  await expect.poll(() => onHost("find ~/.hermes/profiles -name gateway.pid | wc -l"), { timeout: 60_000 }).toBe("2");

  const { changes, problem } = await drift(2);
  expect(changes.map(({ kind, profile }) => `${kind} ${profile}`)).toEqual(["rival writer", "rival theirs"]);
  expect(problem).toContain("another gateway is set to serve profile writer");
  await onHost("systemctl --user stop by-hand-writer by-hand-theirs && rm -r ~/.hermes/profiles/theirs");
});

test("standalone profiles each get a gateway, and a parked one gets none", async () => {
  spec().profiles.coder.standalone = true;
  spec().profiles.writer.parked = true;
  await applyTo(fleet.project, fleet.hosts[0]);

  expect(await configIn("~/.hermes")).toMatchObject({ gateway: { multiplex_profiles: false } });
  expect(await onHost("cd ~/.hermes && find . -name gateway.pid | sort")).toBe(
    "./gateway.pid\n./profiles/coder/gateway.pid",
  );
  expect(await onHost("ls ~/.hermes/profiles")).toBe("coder");
  expect(await runOf(fleet.hosts[0], jobsUnit)).toBe("");
});

test("a dropped profile stops being served and loses our secret, and its data stays until it is erased by name", async () => {
  const { project } = fleet;
  await onHost(
    `mkdir ${coder}/memories && echo remembered >${coder}/memories/MEMORY.md && echo THEIRS=1 >>${coder}/.env`,
  );
  const refusal = await exits(1, project.fleet("profile", "erase", "coder", "--host", "h1", "--yes"));
  expect(refusal.output).toContain("still in the inventory");
  delete spec().profiles.coder;
  spec().profiles.writer = { config: { model: { provider: "nous" } } };
  project.declare();
  expect((await exits(1, project.fleet("profile", "erase", "coder", "--host", "h1", "--yes"))).output).toContain(
    "apply",
  );
  await applyTo(fleet.project, fleet.hosts[0]);

  expect(await onHost("cd ~/.hermes && find . -name gateway.pid; ls profiles")).toBe("./gateway.pid\nwriter");
  expect(await onHost(`cd ${parkedCoder} && cat .env memories/MEMORY.md skills/own/SKILL.md`)).toBe(
    "THEIRS=1\nremembered\nown",
  );
  await drift(0);

  await exits(1, project.fleet("profile", "erase", "coder", "--host", "h1"));
  await fleet.hosts[0].root(`cd ~agent/.hermes/profiles/.off/coder && mkdir roots && touch roots/file`);
  await exits(1, project.fleet("profile", "erase", "coder", "--host", "h1", "--yes"));
  expect((await receiptsOf(fleet.hosts[0])).at(-1)).toMatchObject({ action: "erase", outcome: "failed" });
  await fleet.hosts[0].root("rm -r ~agent/.hermes/profiles/.off/coder/roots");
  await exits(0, project.fleet("profile", "erase", "coder", "--host", "h1", "--yes"));
  expect(await onHost("ls ~/.hermes/profiles/.off")).toBe("newcomer");
  expect(project.transcript).not.toContain(coderKey);
});

test("status lists who needs to log in, and a parked host has every service off and its login untouched", async () => {
  const logins = async () =>
    (await exits(0, fleet.project.json("status"))).hosts.h1.findings.filter(({ topic }) => topic === "login");
  const store = (state) =>
    `echo '${JSON.stringify({ providers: { nous: state } })}' >~/.hermes/profiles/writer/auth.json`;
  await onHost(store({ last_auth_error: "revoked", refresh_token: "" }));
  expect(await logins()).toMatchObject([{ profile: "writer", text: expect.stringContaining("auth add nous") }]);
  await onHost(store({ refresh_token: "rotating" }));
  expect(await logins()).toEqual([]);

  spec().parked = true;
  await applyTo(fleet.project, fleet.hosts[0]);
  expect([await runOf(fleet.hosts[0]), await runOf(fleet.hosts[0], jobsUnit)]).toEqual(["", ""]);
  expect(await onHost("grep -rl rotating ~/.hermes ~/.hermes-fleet/saved")).toBe(
    "/home/agent/.hermes/profiles/writer/auth.json",
  );
});

test("a host with 20 profiles is observed in one round trip, like a host with one", async () => {
  async function roundTripsWith(count) {
    const profile = (index) => ({
      parked: index % 5 === 4,
      persona: "personas/coder.md",
      skills: "skills",
      jobs: { digest: { schedule: "every 1d", prompt: "Sum up." } },
    });
    spec().parked = false;
    spec().profiles = Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, profile(index)]));
    await applyTo(fleet.project, fleet.hosts[0]);

    const inventory = loadInventory(fleet.project.root);
    const pool = new ConnectionPool();
    const runs = [];
    const connect = async (route) => {
      const connection = await pool.connect(route);
      runs.push(vi.spyOn(connection, "run"), vi.spyOn(connection, "open"));
      return connection;
    };
    const found = await driftOf(targetIn(inventory, inventory.hosts[0]), { root: inventory.root, connect });
    await pool.close();
    expect(found).toMatchObject({ status: "clean" });
    return runs.flatMap(({ mock }) => mock.calls).length;
  }

  expect([await roundTripsWith(1), await roundTripsWith(20)]).toEqual([1, 1]);
});
