// Runs that overlap or die. A long soak keeps a run in the middle of its change for as long as a test needs.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname, userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout, Project } from "../support/project.js";

const fleet = useFleet();
const me = `${userInfo().username}@${hostname()}`;
const holder = new RegExp(`${me} \\(process \\d+\\) since 20\\d\\d-`);
const round = () => read(fleet.hosts[0], "sed -n 's/^ROUND=//p' ~/.hermes/.env");
/** Another operator's checkout, with state of its own. */
let colleague;
const started = [];

function declare(project, ROUND, soak = "0s") {
  const hosts = { h1: { ssh: "h1", canary: true, env: { ROUND }, rollout: { soak } } };
  project.declare({ ...fleet.project.inventory, hosts });
}

async function startSoaking(name) {
  declare(fleet.project, name, "10m");
  const run = fleet.project.start(join(checkout, "bin/hermes-fleet.js"), ["up", "--yes"]);
  started.push(run);
  await expect.poll(() => run.result.stderr, { timeout: 120_000 }).toContain("soaking");
  return run;
}

async function kill({ child, finished }) {
  if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
  await finished;
}

beforeAll(() => void (colleague = new Project(fleet.project.env)));
afterAll(async () => {
  await Promise.all(started.map(kill));
  colleague?.remove();
});

test("of two applies at once, one goes on and the other is told who holds the lock; unlock overrides neither", async () => {
  const { project, hosts } = fleet;
  await startSoaking("first");
  const gateway = await runOf(hosts[0]);
  declare(colleague, "second");

  const sameState = await exits(1, project.fleet("up", "--yes"));
  expect(sameState.stdout).toMatch(/Stack linux is locked by .* That run is still going/);
  expect(sameState.stdout).toMatch(holder);
  const otherState = await exits(1, colleague.fleet("up", "--yes"));
  expect(otherState.stdout).toContain("another run is changing this host");
  expect(otherState.stdout).toMatch(holder);

  const state = project.state();
  const { json } = await exits(1, project.json("unlock"));
  const held = [{ status: "held", problem: expect.stringMatching(holder) }];
  expect(json).toMatchObject({ stacks: held, hosts: held });
  expect(project.state()).toBe(state);
  expect([await round(), await runOf(hosts[0])]).toEqual(["first", gateway]);
});

test("after a run is killed, up says so, one unlock clears its lock and pending operation, and up converges", async () => {
  const { project } = fleet;
  await kill(started[0]);
  declare(project, "first");
  const refused = await exits(1, project.fleet("up", "--yes"));
  expect(refused.stdout).toMatch(/That run has died\.\s+Next: run hermes-fleet unlock\./);

  const { stdout } = await exits(0, project.fleet("unlock"));
  expect(stdout).toMatch(/stack linux: unlocked\n.*lock of a dead run.*\n {2}cleared 1 pending operation/);
  await exits(0, project.fleet("up", "--yes"));
  expect(await round()).toBe("first");
});

test("--force overrides a live run, whose change is undone, and leaves a receipt", async () => {
  const run = await startSoaking("forced");
  const { stdout } = await exits(0, colleague.fleet("unlock", "--force"));
  expect(stdout).toContain(`overrode the live run of ${me}`);
  expect(await round()).toBe("first");
  expect((await run.finished).code).toBe(1);
});

test("a lock from another machine, such as a cancelled CI job's, needs --force", async () => {
  const { project, hosts } = fleet;
  await kill(await startSoaking("cancelled"));
  const locks = join(project.root, "state/.pulumi/locks/organization/hermes-fleet/linux");
  const file = join(
    locks,
    readdirSync(locks).find((name) => name.endsWith(".json")),
  );
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), hostname: "runner-7" }));

  expect((await exits(1, project.fleet("unlock"))).stdout).toMatch(/@runner-7 .* cannot be seen from here/);
  await exits(0, project.fleet("unlock", "--force"));
  expect((await receiptsOf(hosts[0])).at(-1)).toMatchObject({
    action: "unlock",
    problem: expect.stringMatching(/stack linux of .*runner-7/),
  });
  expect(await round()).toBe("first");
});

test("a crash while a dead lock was being cleared does not wedge the host", async () => {
  const { project, hosts } = fleet;
  await read(
    hosts[0],
    `cd ~/.hermes-fleet
    printf '%s\\n' 99998 dead-run 'ada@laptop since Monday' >lock
    printf '%s\\n' 99999 dead-too 'bob@laptop since Tuesday' | tee lock.dead.dead-run >lock.dead.dead-run+
    printf '{"format":1,"run":"torn","at":"20' >>receipts.jsonl`,
  );
  const { stdout } = await exits(0, project.fleet("unlock"));
  expect(stdout).toContain("cleared the lock of a dead run: ada@laptop since Monday");
  expect(await read(hosts[0], "ls ~/.hermes-fleet")).not.toContain("lock");
});

test("history tells all of it, past a torn line", async () => {
  const { json } = await exits(0, fleet.project.json("history"));
  const runs = json.runs.map(({ action, outcome, by }) => `${action} ${outcome} ${by}`);
  const applies = ["rolled back", "confirmed", "rolled back", "rolled back"];
  expect(runs.filter((run) => run.startsWith("apply"))).toEqual(applies.map((outcome) => `apply ${outcome} ${me}`));

  const { stdout } = await exits(0, fleet.project.fleet("history", "--limit", "1"));
  expect(stdout).toMatch(
    /^\S+Z h1: unlock confirmed, by .*\n.*ada@laptop.*\nh1: skipped 1 unreadable line\nthe last 1 of/,
  );
});
