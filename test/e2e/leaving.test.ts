// One host is retired, one dies, and one takes the first one's data. Each test continues from the one before.
import { execFileSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { noting, runsOn, withCommandPlugin } from "../support/installers.js";

const [shared, own, older, theirs] = ["shared", "own", "older", "theirs"].map((name) => `${name}-leaving-marker-0123`);
const fleet = useFleet({ hosts: 3, env: { TEST_API_KEY: shared, OWN_TOKEN: own, ...withCommandPlugin } });
const retire = (...flags) => fleet.project.json("retire", "h1", "--yes", "--to", "copies", ...flags);
const stack = async () => (await fleet.project.pulumi("stack", "export", "--stack", "linux")).stdout;

/** Every file on the host's disk, outside its image's programs, that holds this text. */
async function filesWith(text: string): Promise<string[]> {
  const { stdout } = await fleet.hosts[0].root(
    `grep -rlsF -D skip --exclude-dir=.cache ${text} /home /root /tmp /var/tmp /var/log /etc`,
  );
  return stdout.split("\n").filter(Boolean);
}

beforeAll(async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts.h1.env = { OWN_TOKEN: { secret: { env: "OWN_TOKEN" } } };
  project.inventory.hosts.h2.env = { ONLY_H2: { secret: { command: "echo only-on-h2" } } };
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  await exits(0, project.fleet("backup", "--host", "h1"));
  await read(
    hosts[0],
    `cd ~/.hermes && mkdir -p memories ../.hermes-fleet/{saved,logs} ../.hermes.restores/1/replaced
     echo 'the lighthouse' >memories/MEMORY.md
     echo 'I was told ${own}' >memories/USER.md
     cp .env .env.bak && cp .env ../.hermes.restores/1/replaced/
     echo 'THEIR_TOKEN=${theirs}' >>.env
     printf 'OWN_TOKEN=${older}\\nKEPT=1\\n' >../.hermes-fleet/saved/env.0123456789ab
     echo 'rejected ${older}' >../.hermes-fleet/logs/gateway.log`,
  );
});

test("retire asks first, and a backup that cannot be saved leaves the host serving", async () => {
  const { project, hosts } = fleet;
  expect((await exits(1, project.fleet("retire", "h1", "--erase"))).stderr).toContain("add --yes");
  expect((await exits(1, project.fleet("retire", "h*", "--yes"))).stderr).toContain('no host "h*"');

  const { h1 } = (await exits(1, project.json("retire", "h1", "--erase", "--yes", "--to", "package.json"))).hosts;
  expect(h1.problem).toMatch(/could not be written[^]*rolled back/);
  expect((await receiptsOf(hosts[0])).at(-1)).toMatchObject({ action: "retire", outcome: "failed" });
  expect(await runOf(hosts[0])).not.toBe("");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).toContain(own);
});

test("retire withdraws our secrets and their copies, and names what it may not edit", async () => {
  const { hosts } = fleet;
  const { h1 } = (await exits(0, retire())).hosts;
  expect(await runOf(hosts[0])).toBe("");
  expect((await filesWith("leaving-marker")).sort()).toEqual(
    [".env", "memories/USER.md"].map((name) => `/home/agent/.hermes/${name}`),
  );
  expect(await read(hosts[0], "grep marker ~/.hermes/.env")).toBe(`THEIR_TOKEN=${theirs}`);
  expect(await read(hosts[0], "cat ~/.hermes-fleet/saved/env.0123456789ab")).toBe("KEPT=1");
  expect(h1.remaining).toEqual(
    expect.arrayContaining([expect.stringMatching(/USER.md$/), expect.stringMatching(/zip$/)]),
  );
  expect(h1.credentials).toMatchObject([
    { source: "environment variable OWN_TOKEN", sharedWith: [] },
    { source: "environment variable TEST_API_KEY", sharedWith: ["h2", "h3"] },
    { places: ["THEIR_TOKEN in /home/agent/.hermes/.env"] },
  ]);
  expect(await stack()).not.toContain("HermesHost::h1");
});

test("while its entry stays, it is held: no run fails or hands the secrets back, unless it is a canary", async () => {
  const { project, hosts } = fleet;
  const { h1 } = (await exits(0, project.json("up", "--yes", "--host", "h1"))).hosts;
  expect(h1).toMatchObject({ status: "held", problem: expect.stringContaining("retired") });
  expect((await exits(0, project.pulumi("up", "--yes", "--stack", "linux"))).output).toContain("h1: it is held");
  expect((await exits(2, project.json("drift"))).hosts.h1.status).toBe("held");
  const { hosts: found, stdout } = await exits(1, project.json("status"));
  expect([found.h1.status, stdout.includes("put it back")]).toEqual(["retired", false]);

  project.inventory.hosts.h1.canary = true;
  project.inventory.hosts.h3.env = { LATER: "1" };
  project.declare();
  const stopped = await exits(1, project.json("up", "--yes"));
  expect(stopped.hosts).toMatchObject({ h1: { status: "held" }, h3: { status: "skipped" } });
  const forced = await exits(0, project.json("up", "--yes", "--no-canaries", "--no-drain", "--no-backup"));
  expect(forced.hosts.h3.status).toBe("changed");
  expect((await receiptsOf(hosts[2])).at(-1).overrides).toEqual(["drain", "canaries", "backup"]);
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toContain(shared);
});

test("after --erase the disk holds no marker or archive, and the fetched one restores elsewhere", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "cd .hermes && mkdir checkpoints large && echo 1 | tee checkpoints/one large/two");
  project.inventory.hosts.h1.backups = { schedule: "never", exclude: ["large"] };
  project.declare();
  const { fetchedTo, restFetchedTo } = (await exits(0, retire("--erase"))).hosts.h1;
  const rest = execFileSync("tar", ["-tf", restFetchedTo], { encoding: "utf8" });
  for (const kept of ["checkpoints/one", "large/two", "-manual.zip", ".restores/1/replaced/.env", "saved/env."]) {
    expect(rest).toContain(kept);
  }
  expect(await filesWith("leaving-marker")).toEqual([]);
  expect(await read(hosts[0], "ls -d ~/.hermes* ~/.hermes-fleet/* | xargs -n1 basename")).toBe(
    ".hermes-fleet\nhold.json\nreceipts.jsonl",
  );

  delete project.inventory.hosts.h1;
  project.declare();
  await exits(0, project.fleet("restore", fetchedTo, "--host", "h3", "--yes"));
  expect(await read(hosts[2], "cat ~/.hermes/memories/MEMORY.md")).toBe("the lighthouse");
});

test("a host that is gone for good is forgotten without connecting, and its credentials are named", async () => {
  const { project, hosts } = fleet;
  await hosts[1].powerOff();
  // It never hears that this secret was dropped.
  delete project.inventory.hosts.h2.env;
  project.declare();
  await exits(1, project.fleet("up", "--yes", "--host", "h2"));
  delete project.inventory.hosts.h2;
  project.declare({ ...project.inventory, removed: ["h1", "h2"] });
  expect((await exits(1, project.fleet("up", "--yes"))).stdout).toContain("run `hermes-fleet forget h2`");

  const { stdout } = await exits(0, project.fleet("forget", "h2"));
  expect(stdout).toMatch(/echo only-on-h2`: no other host uses it\n +ONLY_H2 in/);
  expect(stdout).toContain("TEST_API_KEY: shared with h3");
  expect(await stack()).not.toContain("HermesHost::h2");
  expect((await exits(1, project.fleet("forget", "h2"))).stderr).toContain('has a host "h2"');
  expect(project.transcript).not.toContain("leaving-marker");
});

test("retire --erase runs each installer's delete before it erases their records", async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts.h3.installers = { tool: noting("tool") };
  project.declare();
  await exits(0, project.fleet("up", "--yes", "--host", "h3"));
  await exits(0, project.fleet("retire", "h3", "--erase", "--yes", "--to", "copies"));
  expect(await runsOn(hosts[2])).toEqual(["create tool with Hermes", "delete tool"]);
});
