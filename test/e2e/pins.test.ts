// `pin` and `outdated` against real git. They need no host.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cached, hermesReleases } from "../lab/index.js";
import { exits } from "../support/fleet.js";
import { Project } from "../support/project.js";

const upstream = cached("hermes/hermes-agent.git");
const project = new Project({
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: `url.file://${upstream}.insteadOf`,
  GIT_CONFIG_VALUE_0: "https://github.com/NousResearch/hermes-agent.git",
  PRIVATE_MIRROR: "http://127.0.0.1:1/marker-8c1f3a/hermes.git",
});
const mirror = join(project.root, "a mirror.git");
const pinOf = (version) => ({ version, commit: hermesReleases[version].commit });
const inventory = () => readFileSync(join(project.root, "inventory/fleet.yaml"), "utf8");

function declare(hosts) {
  const defaults = { user: "agent", platform: "linux-x64", hermes: pinOf("0.18.2") };
  project.declare({ defaults, hosts: { a: { ssh: "a" }, ...hosts } });
}

beforeAll(() => {
  // A mirror that stopped at 0.19.0, which is tagged as upstream tagged it: by date, with a message.
  const git = (...args) => execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args]);
  git("clone", "--quiet", "--bare", "--shared", "--no-tags", upstream, mirror);
  git("-C", mirror, "config", "uploadpack.allowFilter", "true");
  git("-C", mirror, "tag", "--no-sign", "--message", "release", "v2026.7.20", pinOf("0.19.0").commit);
});
afterAll(() => project.remove());

test("a canary is pinned first, outdated names the rest, and then they follow", async () => {
  declare({ b: { ssh: "b", hermes: { method: "pypi" } } });
  expect((await exits(0, project.json("pin", "latest", "--host", "a"))).json.pin).toMatchObject(pinOf("0.21.0"));
  const { stdout } = await exits(2, project.fleet("outdated"));
  expect(stdout).toBe("a: current, 0.21.0\nb: behind, 0.18.2; the latest is 0.21.0 (v0.21.0)\n1 current, 1 behind\n");
  await exits(0, project.fleet("pin", "v0.21.0"));
  await exits(0, project.fleet("outdated"));
});

test("a branch becomes its commit, and a mirror's dated tag becomes the version in it", async () => {
  declare({ b: { ssh: "b", hermes: { installEnv: { HERMES_REPO_URL: mirror } } } });
  await exits(0, project.fleet("pin", "main", "--host", "a"));
  expect(inventory()).toContain(`version: 0.21.0, commit: ${pinOf("0.21.0").commit}`);
  const { json } = await exits(0, project.json("pin", "latest", "--host", "b"));
  expect(json.pin).toMatchObject({ name: "v2026.7.20", ...pinOf("0.19.0") });
});

test.each([
  { when: "the tag is unknown", name: "v0.19.7", hermes: {}, error: /no tag or branch "v0.19.7"[^]*v0.21.0, v0.19.0/ },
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
