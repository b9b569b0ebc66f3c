// `pin` and `outdated` against real git. They need no host.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { cached, hermesReleases } from "../lab/index.js";
import { exits } from "../support/fleet.js";
import { checkout, Project } from "../support/project.js";
import { git, upstreamAt } from "../support/repository.js";

const upstream = cached("hermes/hermes-agent.git");
const project = new Project({
  ...upstreamAt(`file://${upstream}`),
  PRIVATE_MIRROR: "http://127.0.0.1:1/marker-8c1f3a/hermes.git",
});
const mirror = join(project.root, "a mirror.git");
const pinOf = (version) => ({ version, commit: hermesReleases[version].commit });
const tipOf = (branch) => git(upstream, "rev-parse", branch).trim();
const inventory = () => readFileSync(join(project.root, "inventory/fleet.yaml"), "utf8");

function declare(hosts) {
  const defaults = { user: "agent", platform: "linux-x64", hermes: pinOf("0.18.2") };
  project.declare({ defaults, hosts: { a: { ssh: "a" }, ...hosts } });
}

beforeAll(() => {
  // A mirror that stopped at 0.19.0, which is tagged as upstream tagged it: by date, with a message.
  git(project.root, "clone", "--quiet", "--bare", "--shared", "--no-tags", upstream, mirror);
  git(mirror, "config", "uploadpack.allowFilter", "true");
  git(mirror, "tag", "--message", "release", "v2026.7.20", pinOf("0.19.0").commit);
});
afterAll(() => project.remove());

test("a canary is pinned first, outdated names the rest, and then they follow", async () => {
  declare({ b: { ssh: "b", hermes: { method: "pypi" } } });
  expect((await exits(0, project.json("pin", "latest", "--host", "a"))).json.pin).toMatchObject(pinOf("0.22.3"));
  const { stdout } = await exits(2, project.fleet("outdated"));
  expect(stdout).toBe("a: current, 0.22.3\nb: behind, 0.18.2; the latest is 0.22.3 (v0.22.3)\n1 current, 1 behind\n");
  await exits(0, project.fleet("pin", "v0.22.3"));
  await exits(0, project.fleet("outdated"));
});

test("a branch becomes its commit, and a mirror's dated tag becomes the version in it", async () => {
  declare({ b: { ssh: "b", hermes: { installEnv: { HERMES_REPO_URL: mirror } } } });
  await exits(0, project.fleet("pin", "main", "--host", "a"));
  expect(inventory()).toContain(`version: 0.22.3, commit: ${tipOf("main")}`);
  const { json } = await exits(0, project.json("pin", "latest", "--host", "b"));
  expect(json.pin).toMatchObject({ name: "v2026.7.20", ...pinOf("0.19.0") });
});

test("a commit on a release branch is pinned with that branch, which a release on main drops", async () => {
  declare();
  const commit = tipOf("release/0.22");
  await exits(0, project.fleet("pin", commit));
  expect(parse(inventory()).defaults.hermes).toEqual({ version: "0.22.2", commit, branch: "release/0.22" });
  await exits(2, project.fleet("outdated"));
  const { stdout } = await exits(0, project.fleet("pin", "v0.22.2"));
  expect(stdout).toMatch(/a: 0.22.2, \w{7} on release\/0.22 -> \w{7} on main/);
  expect(parse(inventory()).defaults.hermes).toEqual(pinOf("0.22.2"));
});

test("the nightly workflow declares the latest release, and the tip of main", async () => {
  const { strategy, steps } = parse(readFileSync(join(checkout, ".github/workflows/upstream.yml"), "utf8")).jobs
    .install;
  const { run } = steps.find(({ env }) => env?.PIN);
  symlinkSync(join(checkout, "bin"), join(project.root, "bin"));
  declare();
  const declared = [];
  for (const name of strategy.matrix.pin) {
    await exits(0, project.start("env", [`PIN=${name}`, `RUNNER_TEMP=${project.root}`, "bash", "-ec", run]).finished);
    declared.push(parse(inventory()).hosts.runner.hermes);
  }
  expect(declared).toEqual([pinOf("0.22.3"), { version: "0.22.3", commit: tipOf("main") }]);
});

test.each([
  {
    when: "the tag is unknown",
    name: "v0.19.7",
    hermes: {},
    error: /no tag or branch "v0.19.7"[^]*v0.22.3, v0.22.2, v0.19.0/,
  },
  { when: "PyPI is asked for a branch", name: "main", hermes: { method: "pypi" }, error: /b installs from PyPI/ },
  { when: "a mirror lags", name: "latest", hermes: { installEnv: { HERMES_REPO_URL: mirror } }, error: /disagree/ },
  {
    when: "a secret mirror is down",
    name: "latest",
    hermes: { installEnv: { HERMES_REPO_URL: { secret: { env: "PRIVATE_MIRROR" } } } },
    error: /git could not read/,
  },
])("nothing is written when $when", async ({ name, hermes, error }) => {
  declare({ b: { ssh: "b", hermes } });
  const before = inventory();
  const { output } = await exits(1, project.fleet("pin", name));
  expect(output).toMatch(error);
  expect(output).not.toContain("marker-8c1f3a");
  expect(inventory()).toBe(before);
});
