// Commits that are no release, pinned and installed on real Hermes. Each test continues from the one before.
import { expect, test, vi } from "vitest";
import { ask, cached } from "../lab/index.js";
import { apiKey, exits, pmHermes, read, runOf, useFleet } from "../support/fleet.js";
import { git, upstreamAt } from "../support/repository.js";

vi.setConfig({ testTimeout: 10 * 60_000 });

const upstream = cached("hermes/hermes-agent.git");
const fleet = useFleet({ hermes: pmHermes, proveKeys: false, env: upstreamAt(`file://${upstream}`) });

test.each([
  { where: "past the last tag of main", branch: "main", version: "0.22.3", standing: "off the release" },
  { where: "on a release branch", branch: "release/0.22", version: "0.22.2", standing: "behind" },
])("a commit $where is installed, serves, and is no drift", async ({ branch, version, standing }) => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const commit = git(upstream, "rev-parse", branch).trim();
  await exits(0, project.fleet("pin", commit));
  await exits(0, project.fleet("up", "--yes"));

  expect(await read(host, "~/.local/bin/hermes --version")).toContain(`v${version}+1.g${commit.slice(0, 7)}`);
  expect(await ask(host, { key: apiKey, text: branch })).toBe(`mock heard: ${branch}`);
  await exits(0, project.fleet("status"));
  await exits(0, project.fleet("drift"));
  expect((await project.json("outdated")).hosts.h1.status).toBe(standing);

  const run = await runOf(host);
  await exits(0, project.fleet("up", "--yes"));
  expect(await runOf(host)).toBe(run);
});
