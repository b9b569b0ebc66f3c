import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { diffSheet } from "../../../src/report/diff.js";
import { markdownOf } from "../../../src/report/markdown.js";
import { review } from "../../../src/operations/review/compare.js";
import { reviewText } from "../../../src/report/review.js";
import { Project } from "../../support/project.js";
import { commitAll, git } from "../../support/repository.js";

let project;
beforeEach(() => void (project = new Project()));
afterEach(() => project.remove());

const gateway = "hermes-fleet-gateway.service";
const hermes = { version: "0.19.0", method: "pypi" };
const defaults = { platform: "linux-x64", user: "agent", hermes, config: { model: { default: "a" } } };
const named = (hosts) =>
  Object.fromEntries(Object.entries(hosts).map(([name, own]) => [name, { ssh: `${name}.example.net`, ...own }]));
const declare = (hosts, more = {}) => project.declare({ defaults: { ...defaults, ...more }, hosts: named(hosts) });
const compared = (filter = {}, root = project.root) => review(root, "HEAD", filter);
const text = (verbose = false) => reviewText(diffSheet(compared(), verbose));
const statuses = ({ hosts }) => Object.fromEntries(hosts.map(({ host, status }) => [host, status]));
const modelB = { config: { model: { default: "b" } } };

test("a one-line change to 50 Macs and Linux hosts is said once, on one screen, with the order of restarts", () => {
  const hosts = Object.fromEntries(Array.from({ length: 48 }, (_, index) => [`box${index}`, { user: `u${index}` }]));
  Object.assign(hosts, { studio: { platform: "darwin-arm64" }, first: { canary: true } });
  declare(hosts, { rollout: { waveSize: 25 } });
  commitAll(project.root);
  declare(hosts, { rollout: { waveSize: 25 }, ...modelB });
  expect(text()).toBe(
    [
      "50 hosts: box0, box1, box2, box3 and 46 more",
      '  ~ config.model.default  "a" => "b"',
      "Restarts, in order:",
      "  1. canaries: gateway on first",
      "  2. linux, wave 1 of 2: gateway on box0, box1, box2, box3 and 21 more",
      "  3. linux, wave 2 of 2: gateway on box25, box26, box27, box28 and 19 more",
      "  4. mac-arm64: gateway on studio",
      "50 changed",
    ].join("\n"),
  );
  const lines = markdownOf(diffSheet(compared())).split("\n");
  expect(lines.length).toBeLessThanOrEqual(24);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(100);
});

const coder = (own) => ({ profiles: { coder: own } });
test.each([
  {
    when: "the version moves",
    after: { hermes: { version: "0.18.2" } },
    says: 'hermes.version  "0.19.0" => "0.18.2"',
    restarts: [gateway],
  },
  {
    when: "the unit changes",
    after: { gateway: { environment: { A: "1" } } },
    says: '+ gateway.environment.A  "1"',
    restarts: [gateway],
  },
  {
    when: "a limit of ours changes",
    after: { gateway: { drainLimit: "1m" } },
    says: 'gateway.drainLimit  "5m" => "1m"',
    restarts: [],
  },
  { when: "the address changes", after: { ssh: "new.example.net" }, says: "~ ssh", restarts: [] },
  { when: "it becomes a canary", after: { canary: true }, says: "canary  false => true", restarts: [] },
  { when: "it is parked", after: { parked: true }, says: `stops ${gateway}`, restarts: [] },
  {
    when: "backups begin",
    after: { backups: { schedule: "03:00" } },
    says: "+ backups.schedule",
    restarts: [],
  },
  {
    when: "a secret is added",
    after: { env: { A: { secret: { env: "B" } } } },
    says: "variable B",
    restarts: [gateway],
  },
  {
    when: "a served profile changes",
    before: coder({}),
    after: coder(modelB),
    says: '1 agent: box/coder\n  + config.model.default  "b"',
    restarts: [gateway],
  },
  {
    when: "a parked profile changes",
    before: coder({ parked: true }),
    after: coder({ parked: true, ...modelB }),
    says: '1 agent: box/coder\n  + config.model.default  "b"',
    restarts: [],
  },
  {
    when: "a profile with its own gateway changes",
    before: coder({ standalone: true }),
    after: coder({ standalone: true, ...modelB }),
    says: '1 agent: box/coder\n  + config.model.default  "b"',
    restarts: ["hermes-fleet-gateway-coder.service"],
  },
])("restarts $restarts when $when", ({ before = {}, after, says, restarts }) => {
  declare({ box: before });
  commitAll(project.root);
  declare({ box: after });
  expect(compared().hosts).toMatchObject([{ status: "changed", restarts }]);
  expect(text()).toContain(says);
});

const engineer = {
  persona: "engineer.md.hbs",
  config: { model: { default: "b" }, approvals: { mode: "manual" } },
  jobs: { standup: { schedule: "0 9 * * 1-5", prompt: { template: "Ask {{name}} for news." } } },
};

function declareTeam(names: string[], role: object = engineer) {
  const profiles = (some) => Object.fromEntries(some.map((name) => [name, { roles: ["engineer"], vars: { name } }]));
  const hosts = named({ a: { profiles: profiles(names.slice(0, 2)) }, b: { profiles: profiles(names.slice(2)) } });
  project.declare({ defaults, roles: { engineer: role }, hosts });
}

test("a new role and its persona are said once, a further teammate takes a few lines, and wider access comes first", async () => {
  declare({ a: {}, b: {} });
  commitAll(project.root);
  project.write("engineer.md.hbs", "You help {{name}}.\nBe brief.\n");
  declareTeam(["ada", "bob", "cy"]);
  expect(text().match(/Be brief/g)).toHaveLength(1);
  expect(text()).toMatch(/3 agents: a\/ada, a\/bob, b\/cy\n[^]*config.approvals.mode {2}"manual"/);
  expect(text()).not.toContain("run-jobs");
  expect(text(true)).toContain("+ ~/.hermes-fleet/run-jobs");

  commitAll(project.root);
  declareTeam(["ada", "bob", "cy", "mia"]);
  expect(text().split("\n")).toEqual([
    "1 agent: b/mia",
    '  + profile  {"roles":["engineer"]}',
    '  + vars.name  "mia"',
    "1 host: b",
    expect.stringMatching(/^ {2}changes \d+ files? of hermes-fleet's own, which --verbose shows$/),
    "Restarts, in order:",
    "  1. linux: gateway on b; jobs on b",
    "1 changed, 1 unchanged",
  ]);

  commitAll(project.root);
  // A project's files are read afresh only in a later tick.
  await Promise.resolve();
  project.write("engineer.md.hbs", "You help {{name}}.\nBe bold.\n");
  declareTeam(["ada", "bob", "cy", "mia"], {
    ...engineer,
    config: { model: { default: "c" }, approvals: { mode: "off" } },
  });
  expect(text().split("\n").slice(0, 9)).toEqual([
    "4 agents: a/ada, a/bob, b/cy, b/mia",
    '  ~ config.approvals.mode  "manual" => "off"  (widens access)',
    '  ~ config.model.default  "b" => "c"',
    "  ~ engineer.md.hbs",
    "      @@ line 1",
    "       You help {{name}}.",
    "      -Be brief.",
    "      +Be bold.",
    "Restarts, in order:",
  ]);
});

test("an edit of a seed changes no host that has it", () => {
  project.write("notes/SKILL.md", "One.\n");
  declare({ box: { skills: { seed: "notes" } } });
  commitAll(project.root);
  project.write("notes/SKILL.md", "Two.\n");
  expect(text()).toBe("1 unchanged");
});

test("moving a value between layers changes nothing", () => {
  declare({ box: modelB });
  commitAll(project.root);
  declare({ box: {} }, modelB);
  expect(text()).toBe("1 unchanged");
});

test("hosts join, leave and are renamed, and a filter can name one that left", () => {
  declare({ old: {}, before: { ssh: "same.example.net" } });
  commitAll(project.root);
  declare({ fresh: {}, after: { ssh: "same.example.net" } });
  expect(statuses(compared())).toEqual({ fresh: "added", after: "changed", old: "removed" });
  expect(statuses(compared({ hosts: ["old"] }))).toEqual({ old: "removed" });
  expect(() => compared({ hosts: ["nobody"] })).toThrow("No host matches");
});

test("a key typed into the inventory is not repeated", () => {
  declare({ box: {} });
  commitAll(project.root);
  declare({ box: { config: { service: { api_key: "typed-marker-0123456789" } } } });
  expect(JSON.stringify(compared())).not.toContain("typed-marker");
  expect(text()).toContain("service.api_key");
});

test("personas and skills are those of the commit, and the repository is left as it was", () => {
  project.write("soul.md", "Be brief.\n");
  project.write("skills/deploy/SKILL.md", "Ask first.\n");
  project.write("skills/deploy/run.sh", "true\n");
  declare({ a: { persona: "soul.md" }, b: { skills: "skills" } });
  commitAll(project.root);
  project.write("soul.md", "Be kind.\n");
  chmodSync(join(project.root, "skills/deploy/run.sh"), 0o755);
  const state = () => [git(project.root, "status", "--porcelain"), readFileSync(join(project.root, ".git/index"))];
  const before = state();
  expect(text()).toMatch(/~ soul.md\n.*\n +-Be brief.\n +\+Be kind./);
  expect(compared().hosts).toMatchObject([{ restarts: [] }, { restarts: [] }]);
  expect(text()).toContain("deploy/run.sh in skills: executable  false => true");
  expect(compared().hosts.map(({ changes }) => changes.map(({ kind }) => kind))).toEqual([["persona"], ["skill"]]);
  expect(state()).toEqual(before);
});

test("a fleet in a subfolder is new at first, and may link to files beside it and in a submodule", () => {
  const root = join(project.root, "ops/my [fleet]");
  project.write("voices/soul.md", "Be brief.\n");
  commitAll(join(project.root, "voices"));
  declare({ box: { persona: "../../voices/soul.md" } });
  commitAll(project.root);
  mkdirSync(root, { recursive: true });
  for (const name of ["Pulumi.yaml", "stacks"]) cpSync(join(project.root, name), join(root, name), { recursive: true });
  symlinkSync("../../inventory", join(root, "inventory"));
  expect(statuses(compared({}, root))).toEqual({ box: "added" });

  commitAll(project.root);
  declare({ box: { persona: "../../voices/soul.md", ...modelB } });
  expect(compared({}, root).hosts[0].changes).toMatchObject([{ key: "model.default", before: "a", after: "b" }]);
});

test("a base with a project and no inventory has no hosts", () => {
  project.write("inventory/.gitkeep", "");
  commitAll(project.root);
  declare({ box: {} });
  expect(statuses(compared())).toEqual({ box: "added" });
});

test("another commit of the toolkit shows, though its version is the same", () => {
  const lock = (digit) => {
    const locked = { version: "0.1.0", resolved: `git+ssh://git@example.net/fleet.git#${digit.repeat(40)}` };
    project.write("package-lock.json", JSON.stringify({ packages: { "node_modules/hermes-fleet": locked } }));
  };
  declare({ box: {} });
  lock("a");
  commitAll(project.root);
  lock("b");
  expect(text()).toContain("hermes-fleet 0.1.0 at aaaaaaaaaaaa => 0.1.0 at bbbbbbbbbbbb");
});

test("a base that cannot be read is named as the cause, and never taken for an empty one", () => {
  declare({ box: { canery: true } });
  commitAll(project.root);
  declare({ box: {} });
  expect(compared).toThrow(/as of HEAD cannot be rendered[^]*inventory\/fleet.yaml:\d+: hosts.box.canery/);
  for (const ref of ["origin/main", "--all", ""])
    expect(() => review(project.root, ref, {})).toThrow("knows no commit");
  rmSync(join(project.root, ".git"), { recursive: true });
  expect(compared).toThrow("a fleet that git keeps");
});
