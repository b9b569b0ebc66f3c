import { beforeAll, expect, test } from "vitest";
import { exits, useFleet } from "../support/fleet.js";
import { commitAll } from "../support/repository.js";

const fleet = useFleet();
let base;

beforeAll(async () => {
  const { project } = fleet;
  project.write(".gitignore", "state\n.pulumi-home\nnode_modules\n");
  project.write("a.md", "Be brief.\n");
  project.write("b.md", "Be kind.\n");
  project.write("skills/deploy/SKILL.md", "Ask first.\n");
  project.inventory.hosts.h1.profiles = { coder: { persona: "a.md" }, old: { parked: true } };
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  commitAll(project.root);
  base = project.inventory;
});

test.each([
  {
    when: "only a persona, a parked profile and a limit change",
    count: 0,
    change(host) {
      host.profiles = { coder: { persona: "b.md" }, old: { parked: true, config: { display: { compact: true } } } };
      host.gateway = { drainLimit: "1m" };
    },
  },
  { when: "a profile gets a skill", count: 1, change: (host) => (host.profiles.coder.skills = "skills") },
  { when: "a profile is served again", count: 2, change: (host) => (host.profiles.old.parked = false) },
  { when: "the unit changes", count: 1, change: (host) => (host.gateway = { systemd: { Service: { Nice: 5 } } }) },
  { when: "the version moves", count: 2, change: (host) => (host.hermes = { version: "0.19.902" }) },
])("diff foretells the restarts that the host's own plan has when $when", async ({ change, count }) => {
  const { project } = fleet;
  const inventory = structuredClone(base);
  change(inventory.hosts.h1);
  project.declare(inventory);
  const offline = (await exits(0, project.json("diff", "--base", "main"))).hosts.h1;
  const onHost = (await exits(0, project.json("preview"))).hosts.h1;
  expect(offline.status).toBe("changed");
  expect(offline.restarts.toSorted()).toEqual(onHost.restarts.toSorted());
  expect(offline.restarts).toHaveLength(count);
});

test("show names the line of each value, and a command that cannot run says so in the format asked for", async () => {
  const { project } = fleet;
  const { stdout } = await exits(0, project.fleet("show", "h1"));
  expect(stdout).toMatch(/^ {2}config\.model\.default: "mock" +# inventory\/fleet\.yaml:\d+$/m);
  expect(stdout).toMatch(/^ {2}canary: false +# default$/m);
  expect((await exits(1, project.fleet("show", "h2"))).stderr).toContain('No host matches "h2"');
  const refused = await exits(1, project.fleet("diff", "--base", "nowhere", "--format", "junit"));
  expect(refused.stdout).toMatch(/<error [^>]*>git knows no commit/);
});
