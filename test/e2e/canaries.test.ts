import { expect, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { exits, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hosts: 3 });

test("one host can be applied alone, in a new stack and beside others", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1.canary = true;
  project.declare();
  expect((await exits(0, project.fleet("up", "--yes", "--host", "h2"))).stdout).toMatch(/1 changed\n$/);
  expect((await exits(0, project.fleet("up", "--yes"))).stdout).toMatch(/2 changed, 1 unchanged\n$/);
  expect((await exits(0, project.fleet("up", "--yes", "--host", "h1"))).stdout).toMatch(/1 unchanged\n$/);
});

test("a canary that fails goes back, and the others are neither changed nor removed", async () => {
  const { project, hosts } = fleet;
  const others = () => Promise.all(hosts.slice(1).map((host) => runOf(host)));
  const before = await others();
  project.inventory.defaults.hermes.version = standInVersions.crashing;
  project.declare();

  for (const flags of [[], ["--continue-on-error"]]) {
    const { code, output } = await project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux", ...flags);
    expect(code).not.toBe(0);
    expect(output).toMatch(/h1: the gateway is crash-looping[^]*rolled back, and the previous gateway serves again/);
    expect(await others()).toEqual(before);
    expect((await project.pulumi("stack", "export", "--stack", "linux")).stdout).toMatch(/HermesHost::h3/);
  }
});
