// A canary with real Hermes, and a laptop that is off. Each test continues from the one before.
import { afterAll, beforeAll, expect, test } from "vitest";
import { ask, startModel } from "../lab/index.js";
import { apiKey, exits, read, realHermes, useFleet } from "../support/fleet.js";

const keys = { first: "first-model-marker", dead: "dead-model-marker", second: "second-model-marker" };
const fleet = useFleet({ hosts: 2, env: { MODEL_KEY: keys.first } });
const configOn = (host) => read(host, "cat ~/.hermes/config.yaml");
let model;

async function holders(code: number) {
  const { json, hosts } = await exits(code, fleet.project.json("secrets"));
  const { uses } = json.secrets.find(({ source }) => source === "environment variable MODEL_KEY");
  return { states: uses.map(({ host, state }) => `${host} ${state}`), hosts };
}

beforeAll(async () => {
  const { project, lab } = fleet;
  model = await startModel({ address: lab.controllerAddress, rejectKey: (key) => key === keys.dead });
  Object.assign(project.inventory.defaults.config.model, {
    base_url: model.url,
    api_key: { secret: { env: "MODEL_KEY" } },
  });
  Object.assign(project.inventory.hosts.h1, { canary: true, hermes: realHermes, rollout: { proveKeys: true } });
  Object.assign(project.inventory.hosts.h2, { mayBeAway: true });
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
});

afterAll(() => model?.close());

test("a key that the model rejects fails on the canary, and goes no further", async () => {
  const { project, hosts } = fleet;
  expect(model.requests).toMatchObject([{ key: keys.first }]);
  project.env.MODEL_KEY = keys.dead;
  const { h1, h2 } = (await exits(1, project.json("up", "--yes"))).hosts;
  expect(h1.problem).toMatch(/profile default did not answer[^]*401[^]*rolled back/);
  expect(h2.status).toBe("skipped");
  for (const host of hosts) expect(await configOn(host)).toContain(keys.first);
  expect(await ask(hosts[0], { key: apiKey, text: "still there?" })).toBe("mock heard: still there?");
});

test("a fallback that answers in the model's place does not prove a dead key", async () => {
  const { project } = fleet;
  const spare = { provider: "custom", model: "spare", base_url: fleet.model.url, api_key: "none" };
  project.inventory.hosts.h1.config = { fallback_providers: [spare] };
  project.declare();
  const { h1 } = (await exits(1, project.json("up", "--yes"))).hosts;
  expect(h1.problem).toContain("the fallback spare answered");
});

test("a good key is proved while the laptop is away, which fails nothing and is never called clean", async () => {
  const { project, hosts } = fleet;
  await hosts[1].powerOff();
  project.env.MODEL_KEY = keys.second;
  const { h1, h2 } = (await exits(0, project.json("up", "--yes"))).hosts;
  expect(h1.status).toBe("changed");
  expect(model.requests.map(({ key }) => key)).toContain(keys.second);
  expect(h2).toMatchObject({ status: "away", problem: expect.stringMatching(/last seen .*minutes? ago/) });

  const looks = await Promise.all(["drift", "status"].map((command) => exits(0, project.json(command))));
  expect(looks.map((look) => look.hosts.h2.status)).toEqual(["away", "away"]);
  expect((await exits(0, project.pulumi("up", "--yes", "--stack", "linux"))).output).toContain("h2: it is away");
  expect((await exits(0, project.fleet("pipeline"))).stdout).toContain("away=h2");
});

test("secrets names the laptop until it has caught up, and shows no value", async () => {
  const { project, hosts } = fleet;
  const absent = await holders(3);
  expect(absent.states).toEqual(["h1 current", "h2 unknown"]);
  expect(absent.hosts.h2).toMatchObject({
    status: "away",
    notes: [expect.stringContaining("did not apply"), expect.stringContaining("last seen")],
  });

  await hosts[1].powerOn();
  expect((await exits(2, project.fleet("secrets"))).stdout).toContain("h2: holds an old value  (model.api_key in");
  await exits(0, project.fleet("up", "--yes", "--host", "h2"));
  expect((await holders(0)).states).toEqual(["h1 current", "h2 current"]);
  expect(project.transcript + project.state()).not.toContain("-model-marker");
});

test("a laptop that refuses our login is not away", async () => {
  const { project } = fleet;
  project.inventory.hosts.h2.user = "nobody";
  project.declare();
  expect((await exits(3, project.json("drift", "--host", "h2"))).hosts.h2.status).toBe("unchecked");
  expect((await exits(1, project.json("up", "--yes", "--host", "h2"))).hosts.h2.status).toBe("failed");
});
