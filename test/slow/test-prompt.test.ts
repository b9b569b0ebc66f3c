// A canary with real Hermes, which must answer before a change counts. Each test continues from the one before.
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, exits, read, realHermes, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hermes: realHermes });
const say = (text) => ask(fleet.hosts[0], { key: apiKey, text });
const aWhile = { timeout: 240_000, interval: 200 };

test("a canary that answers its test prompt is confirmed", async () => {
  const { project, model } = fleet;
  const prompt = `say "ready", it's $HOME \\ café`;
  Object.assign(project.inventory.hosts.h1, { canary: true, rollout: { prompt } });
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  expect(model.requests.map(({ messages }) => messages.at(-1).content)).toContain(prompt);
});

test("several changes restart once, after the drain limit, and a canary that serves but cannot answer goes back", async () => {
  const { project, hosts, model } = fleet;
  Object.assign(project.inventory.hosts.h1, {
    gateway: { drainLimit: "5s" },
    config: { model: { base_url: model.url.replace("/v1", "/gone") } },
    env: { ALSO: "this" },
  });
  project.declare();

  const turn = model.hold();
  const cutOff = say("endless").catch(() => undefined);
  await turn.arrived;
  const { result, finished } = project.start(join(checkout, "bin/hermes-fleet.js"), ["up", "--yes"]);
  await expect.poll(() => result.stderr, aWhile).toContain("the drain limit of 5s has passed, with 1 in flight");
  turn.release();
  await cutOff;
  const { stdout, stderr } = await exits(1, finished);
  expect(stderr.match(/h1: restarting/g)).toHaveLength(1);
  expect(stdout).toMatch(/did not answer the test prompt[^]*404[^]*rolled back, and the previous gateway serves again/);
  expect(await say("still there?")).toBe("mock heard: still there?");
  expect(await read(hosts[0], "ls -A ~/.hermes")).not.toContain(".drain_request.json");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toContain("ALSO");
});

test("with no API server, the prompt goes through the hermes command, for each gateway's profile", async () => {
  const { project, model } = fleet;
  const { h1 } = project.inventory.hosts;
  Object.assign(h1, { env: { API_SERVER_KEY: null }, rollout: { prompt: "--are you there?" } });
  project.declare();
  expect((await exits(1, project.fleet("up", "--yes"))).stdout).toMatch(/did not answer the test prompt[^]*404/);

  delete h1.config;
  const coder = { provider: "custom", default: "coder", base_url: model.url };
  h1.profiles = { coder: { standalone: true, config: { model: coder } } };
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  const asked = model.requests.filter(({ messages }) => messages.at(-1).content === "--are you there?");
  expect(new Set(asked.map((request) => request.model))).toEqual(new Set(["mock", "coder"]));
});
