// The workflows that init writes, from a merge to a scheduled run, against two hosts in two stacks.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { cached, startLab } from "../lab/index.js";
import { runJob, runScript } from "../support/actions.js";
import { apiKey, exits, read, runOf, tinyHermes } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";

const lab = await startLab({ hosts: 2 });
const [canary, laptop] = lab.hosts;
const [repository, scratch] = [new Folder(), new Folder()];
// A key as it is after being pasted into a web form.
const pastedKey = readFileSync(join(lab.dir, "id_ed25519"), "utf8").trim().replaceAll("\n", "\r\n");
const secrets = { DEPLOY_KEY: pastedKey, MODEL_KEY: apiKey, PAGER_FILE: join(scratch.root, "pages") };

const backend = ["--backend", `file://${scratch.root}/state`];
const flags = ["--runner", "self-hosted", "--ssh-key-secret", "DEPLOY_KEY", "--secret", "PAGER_FILE"];

const jobsOf = (name) => parse(repository.read(`.github/workflows/fleet-${name}.yml`)).jobs;
const run = (job, more) => runJob(job, { repository: repository.root, scratch: scratch.root, secrets, ...more });
const shell = (script) => exits(0, repository.run("sh", "-ec", script));
const commit = () => shell("git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm change");

beforeAll(async () => {
  // This checkout as a package with no dependencies of its own, so that `npm ci` is real but has nothing to fetch.
  const { name, version, bin, exports } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  scratch.write("toolkit/package.json", JSON.stringify({ name, version, bin, exports }));
  repository.write("package.json", "{}");
  await shell(`ln -s ${checkout}bin ${checkout}dist ${scratch.root}/toolkit/
    git init -qb trunk && npm install --offline --no-audit --install-links=false ${scratch.root}/toolkit`);
  repository.write(".npmrc", "offline=true\naudit=false\n");

  const aliases = lab.hosts.map(({ name, address }) => `Host ${name}\n  HostName ${address}\n`).join("");
  repository.write("ssh_config", `${aliases}Host *\n  IdentityFile /dev/null/none\n  UserKnownHostsFile /dev/null\n`);
  await exits(0, repository.fleet("init", "--ssh-config", "ssh_config", "--pypi", "--hermes", tinyHermes.version));
  repository.write("stacks/Pulumi.laptops.yaml", "config:\n  hermes-fleet:hosts: [h2*]\n");
  repository.edit({
    "defaults.platform": "linux-x64",
    "defaults.rollout": { proveKeys: false },
    "defaults.env": { OPENROUTER_API_KEY: { secret: { env: "MODEL_KEY" } } },
    hosts: { h1: { ssh: "agent@h1", canary: true }, h2: { ssh: "agent@h2", mayBeAway: true } },
  });
  await exits(0, repository.fleet("trust", "--yes"));
  const notify = ["--notify", `cat >>"$PAGER_FILE"; echo 'as typed: \${{ secrets.MODEL_KEY }}' >>"$PAGER_FILE"`];
  await exits(0, repository.fleet("init", ...flags, ...notify, ...backend));
  await commit();
});

afterAll(async () => {
  for (const folder of [repository, scratch]) folder.remove();
  await lab.stop();
});

test("actionlint and shellcheck find nothing, and applying is one run at a time", async () => {
  await shell(`${cached("actionlint")}/bin/actionlint && shellcheck .github/hermes-fleet.sh`);
  const up = parse(repository.read(".github/workflows/fleet-up.yml"));
  expect(up).toMatchObject({ on: { push: { branches: ["trunk"] } }, concurrency: jobsOf("catch-up").away.concurrency });
  expect(up.jobs.stack.needs).toBe("canaries");
  expect(up.on).toHaveProperty("workflow_dispatch");
  expect(jobsOf("watch").watch.steps[0].with.ref).toBe("trunk");
  const jobs = ["diff", "up", "watch", "catch-up"].flatMap((name) => Object.values(jobsOf(name)));
  const withSecrets = jobs.filter((job) => JSON.stringify(job).includes("secrets."));
  expect(new Set(withSecrets.map(({ environment }) => environment))).toEqual(new Set(["fleet"]));
});

test("a merge applies the canaries, then each stack", async () => {
  const { canaries, stack } = jobsOf("up");
  const { outputs, output } = await exits(0, run(canaries));
  expect(await read(canary, "cat ~/.hermes/.env")).toContain(apiKey);
  expect(output).not.toMatch(new RegExp(`h2:|${apiKey}`));
  expect(outputs).toEqual({ stacks: '["linux","laptops"]', emptied: "" });
  await exits(0, run(stack, { matrix: { stack: "laptops" } }));
  expect(await runOf(laptop)).not.toBe("");
});

test("catching up applies a laptop that has fallen behind, and no other host", async () => {
  await read(laptop, "sed -i /OPENROUTER_API_KEY/d ~/.hermes/.env");
  const { output } = await exits(0, run(jobsOf("catch-up").away));
  expect(output).not.toMatch(/^h1:/m);
  expect(await read(laptop, "cat ~/.hermes/.env")).toContain(apiKey);
});

test.each([
  { when: "the last merge was applied", last: { conclusion: "success", head_sha: "head" }, commit: "head" },
  { when: "its canary failed", last: { conclusion: "failure", head_sha: "head" }, commit: "" },
  { when: "it is still waiting", last: { conclusion: null, head_sha: "head" }, commit: "" },
  { when: "a newer commit has had no run", last: { conclusion: "success", head_sha: "older" }, commit: "" },
])("catching up applies $commit when $when", async ({ last, commit }) => {
  const { gate } = jobsOf("catch-up");
  const actions = { listWorkflowRuns: ({ branch }) => ({ data: { workflow_runs: branch === "trunk" ? [last] : [] } }) };
  const repos = { getBranch: ({ branch }) => ({ data: { commit: { sha: branch === "trunk" ? "head" : "other" } } }) };
  const names = { github: { rest: { actions, repos } }, context: { sha: "default" }, process: gate.steps[0] };
  expect(await runScript(gate, names)).toBe(commit);
});

test("the scheduled run fails on drift, reports it and the status, and notifies", async () => {
  await read(canary, "sed -i /OPENROUTER_API_KEY/d ~/.hermes/.env");
  const { summary } = await exits(2, run(jobsOf("watch").watch));
  expect(summary).toMatch(/OPENROUTER\\?_API\\?_KEY[^]*serving/);
  expect(scratch.read("pages")).toContain("h1");
  expect(scratch.read("pages")).toContain("as typed: ${{ secrets.MODEL_KEY }}");
});

test("a pull request gets its diff as one comment, which later pushes update", async () => {
  await shell("git checkout -qb change");
  repository.edit({ "defaults.config": { model: { default: "another-model" } } });
  await commit();
  const { diff } = jobsOf("diff");
  const { temp } = await exits(0, run(diff, { secrets: {}, github: { base_ref: "trunk" } }));

  const comments = [{ id: 1, user: { type: "User" }, body: "<!-- hermes-fleet diff --> quoted by a person" }];
  const issues = {
    listComments: () => comments,
    createComment: ({ body }) => comments.push({ id: 2, user: { type: "Bot" }, body }),
    updateComment: ({ comment_id, body }) =>
      Object.assign(
        comments.find(({ id }) => id === comment_id),
        { body },
      ),
  };
  const names = {
    github: { rest: { issues }, paginate: (list) => list() },
    context: { issue: { number: 7 } },
    process: { env: { RUNNER_TEMP: temp } },
    require: createRequire(import.meta.url),
  };
  await runScript(diff, names);
  comments[1].body += " stale";
  await runScript(diff, names);
  expect(comments.map(({ body }) => [body.includes("another-model"), body.endsWith("stale")])).toEqual([
    [false, false],
    [true, false],
  ]);
});

test("with --approve-in, the jobs apply the plan that the reviewer read, and no other", async () => {
  await shell("rm .github/workflows/fleet-up.yml");
  await exits(0, repository.fleet("init", ...flags, ...backend, "--approve-in", "production", "--tailscale", "tag:ci"));
  await shell(`${cached("actionlint")}/bin/actionlint`);
  await commit();
  const { plan, approve, canaries, stack } = jobsOf("up");
  expect([approve, canaries]).toMatchObject([{ needs: "plan", environment: "production" }, { needs: "approve" }]);
  expect(stack.steps).toContainEqual(expect.objectContaining({ with: expect.objectContaining({ tags: "tag:ci" }) }));
  expect((await exits(0, run(plan))).summary).toContain("another-model");

  const rotated = { secrets: { ...secrets, MODEL_KEY: `${apiKey}-rotated` } };
  expect((await exits(1, run(canaries, rotated))).output).toMatch(/h1: [^]*approved[^]*MODEL_KEY/);
  expect(await read(canary, "grep -rs default: ~/.hermes/config.yaml || true")).not.toContain("another-model");

  await exits(0, run(canaries));
  for (const name of ["linux", "laptops"]) await exits(0, run(stack, { matrix: { stack: name } }));
  for (const host of lab.hosts) expect(await read(host, "cat ~/.hermes/config.yaml")).toContain("another-model");
});

test("a stack that loses its last host has that host removed", async () => {
  repository.edit({ hosts: { h1: { ssh: "agent@h1" } }, removed: [laptop.name] });
  await commit();
  const { plan, canaries, emptied } = jobsOf("up");
  await exits(0, run(plan));
  expect((await exits(0, run(canaries))).outputs).toEqual({ stacks: '["linux"]', emptied: "laptops" });
  await exits(0, run(emptied));
  expect(await runOf(laptop)).toBe("");
});
