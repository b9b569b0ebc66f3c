// Real Hermes, from upstream's installer, forward and back. Each test continues from the one before.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { ask, cached, hermesReleases, installEnv } from "../lab/index.js";
import { apiKey, exits, gatewayUnit, read, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";
import { upstreamAt } from "../support/repository.js";

const fleet = useFleet({
  hermes: { version: "0.18.2", commit: hermesReleases["0.18.2"].commit, installEnv },
  env: upstreamAt(`file://${cached("hermes/hermes-agent.git")}`),
});
const say = (text) => ask(fleet.hosts[0], { key: apiKey, text, session: "one" });
const startUp = () => fleet.project.start(join(checkout, "bin/hermes-fleet.js"), ["up", "--yes"]);
const aWhile = { timeout: 240_000, interval: 200 };

async function pin(name) {
  const { project } = fleet;
  await exits(0, project.fleet("pin", name));
  project.inventory = parse(readFileSync(join(project.root, "inventory/fleet.yaml"), "utf8"));
}

async function expectServing(version) {
  const [host] = fleet.hosts;
  expect(JSON.parse(await read(host, "curl -s 127.0.0.1:8642/health")).version).toBe(version);
  expect(await say(`on ${version}`)).toBe(`mock heard: on ${version}`);
  const turn = fleet.model.requests.findLast(({ messages }) => messages.at(-1).content === `on ${version}`);
  expect(JSON.stringify(turn.messages)).toContain("remember the lighthouse");
  expect(await read(host, "cat ~/.hermes/cron/jobs.json")).toContain("water the plants");
  expect(await read(host, "ls -A ~/.hermes")).not.toContain(".drain_request.json");
}

/** Begins a turn whose model does not answer until it is told to. */
async function slowTurn(text) {
  const { arrived, release } = fleet.model.hold();
  const answer = say(text).catch((error) => error.message);
  await arrived;
  return { answer, release };
}

test("0.18.2 becomes 0.19.0, and a turn that its drain cannot see still gets its answer", async () => {
  const { project, hosts } = fleet;
  await exits(0, project.fleet("up", "--yes"));
  await say("remember the lighthouse");
  await read(hosts[0], "~/.local/bin/hermes cron create '0 9 1 1 *' 'water the plants'");
  await pin("v0.19.0");

  const turn = await slowTurn("slow");
  const { result, finished } = startUp();
  await expect.poll(() => result.stderr, aWhile).toContain(`restarting ${gatewayUnit}`);
  // Longer than the five seconds for which this release would wait if left to itself.
  await new Promise((resolve) => setTimeout(resolve, 10_000));
  turn.release();
  expect(await turn.answer).toBe("mock heard: slow");
  await exits(0, finished);
  await expectServing("0.19.0");
});

test("going back waits, visibly, for the turn in flight, and keeps conversations and jobs", async () => {
  await pin("v0.18.2");
  const turn = await slowTurn("slower");
  const { result, finished } = startUp();
  await expect.poll(() => result.stderr, aWhile).toMatch(/h1: draining the gateway: 1 in flight, for up to 300s/);
  turn.release();
  expect(await turn.answer).toBe("mock heard: slower");
  await exits(0, finished);
  expect(result.stderr).not.toContain("installing");
  await expectServing("0.18.2");
  expect(await read(fleet.hosts[0], "~/.local/bin/hermes cron list")).toContain("water the plants");
  expect((await exits(0, fleet.project.fleet("history"))).stdout).toMatch(/change hermes from 0\.19\.0.* to 0\.18\.2/);
});

test("an update by hand is drift", async () => {
  const { project, hosts } = fleet;
  const { commit } = hermesReleases["0.19.0"];
  await read(hosts[0], `cd ~/.hermes-fleet/current/src && git fetch -q origin ${commit} && git checkout -qf ${commit}`);
  const { hosts: drift } = await exits(2, project.json("drift"));
  expect(drift.h1.changes).toMatchObject([{ kind: "release", cause: "edited" }]);
});
