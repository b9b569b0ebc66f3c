// Real Hermes on Debian's Docker engine, and the faults that take long to play out.
import { beforeAll, expect, test } from "vitest";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { ask, output, standInVersions } from "../lab/index.js";
import { breakRegistry, containersOn, imageOf, inDocker, mendRegistry, startDocker } from "../support/docker.js";
import { apiKey, read, useFleet } from "../support/fleet.js";
import { applyNow, differences, statusNow, targetNamed } from "../support/direct.js";

const { healthy, newerSchema } = standInVersions;
const fleet = useFleet({ hosts: 2, hermes: inDocker(healthy), docker: true });
const patience = { timeout: 120_000, interval: 1000 };

function declared(name: string, keys: object = {}) {
  Object.assign(fleet.project.inventory.hosts[name], keys);
  return targetNamed(fleet.project, name);
}
const stateOf = async (name: string) => (await statusNow(declared(name))).status;

beforeAll(async () => {
  for (const host of fleet.hosts) {
    await startDocker(host);
    await output(host.root("usermod -aG docker agent"));
    await host.reboot();
  }
});

test("real Hermes answers from a container, finishes its turn before a restart, and answers after a reboot", async () => {
  const { model, hosts } = fleet;
  const [host] = hosts;
  await applyNow(declared("h1", { hermes: inDocker("0.19.0"), rollout: { proveKeys: true } }));
  expect(model.requests).toHaveLength(1);
  expect(await ask(host, { key: apiKey, text: "hello" })).toContain("heard: hello");
  expect(await read(host, "~/.local/bin/hermes gateway status; cat .hermes/gateway.pid")).toMatch(
    /is running[^]*"pid"/,
  );
  expect(await differences(declared("h1"))).toEqual([]);

  const { arrived, release } = model.hold();
  const turn = ask(host, { key: apiKey, text: "slowly" });
  await arrived;
  const progress = (doing: string) => void (doing.includes("1 in flight") && setTimeout(release, 2000));
  await applyNow(declared("h1", { config: { agent: { max_turns: 7 } } }), { progress });
  expect(await turn).toContain("heard: slowly");

  await host.reboot();
  await expect.poll(() => stateOf("h1"), patience).toBe("serving");
  expect(await ask(host, { key: apiKey, text: "again" })).toContain("heard: again");
});

test("with no API server, the test prompt goes through a container of its own", async () => {
  const rollout = { prompt: "are you there" };
  await applyNow(declared("h1", { env: { API_SERVER_KEY: null }, canary: true, rollout }));
  expect(JSON.stringify(fleet.model.requests)).toContain("are you there");
});

test("a home that another container serves is refused; a standalone profile gets a container of its own", async () => {
  const host = fleet.hosts[1];
  const mount = "type=bind,source=/home/agent/.hermes,target=/opt/data";
  await read(
    host,
    `mkdir .hermes && docker pull ${imageOf(healthy)}
    nohup docker run --rm --pull never --name mine --mount ${mount} --entrypoint sleep ${imageOf(healthy)} 600 >/dev/null 2>&1 &`,
  );
  await expect.poll(() => containersOn(host), patience).toHaveLength(1);
  const target = declared("h2", { profiles: { work: { standalone: true } } });
  await expect(applyNow(target)).rejects.toThrow("a container that is not ours, mine");
  await read(host, "docker container rm --force mine");

  await applyNow(target);
  expect((await statusNow(target)).gateways.map(({ state }) => state)).toEqual(["serving", "serving"]);
  expect(await containersOn(host)).toHaveLength(2);
});

test.each([
  ["down", "check that the registry is up"],
  ["429", "the registry limits this host's pulls"],
  ["500", "500 Internal Server Error"],
])("a registry that answers %s is tried three times, and the gateway stays as it was", async (answer, message) => {
  const host = fleet.hosts[1];
  const before = await containersOn(host);
  const steps: string[] = [];
  await breakRegistry(host, answer);
  const applying = applyNow(declared("h2", { hermes: inDocker(newerSchema) }), {
    progress: (doing) => steps.push(doing),
  });
  await expect(applying.finally(() => mendRegistry(host))).rejects.toThrow(message);
  expect(steps.filter((doing) => doing.includes("trying again"))).toHaveLength(2);
  expect(await containersOn(host)).toEqual(before);
});

test("the guard puts the old image back when the controller goes away", async () => {
  const host = fleet.hosts[1];
  const good = declared("h2", { hermes: inDocker(healthy) });
  // The gateway starts with so short a key, but never connects, which holds the change open.
  const bad = declared("h2", { hermes: inDocker(newerSchema), env: { API_SERVER_KEY: "short" } });
  const pool = new ConnectionPool();
  const outcome = applyNow(bad, { pool }).catch((error) => error);
  await expect.poll(() => read(host, "cat .hermes/gateway_state.json"), patience).toContain("retrying");
  await pool.close();
  expect(await outcome).toBeInstanceOf(Error);

  await expect.poll(() => read(host, "ls .hermes-fleet"), patience).not.toContain("transaction");
  await expect.poll(async () => (await statusNow(good)).status, patience).toBe("serving");
  expect(await read(host, "docker container inspect hermes-fleet-1000-default")).toContain(imageOf(healthy));
  expect(await differences(good)).toEqual([]);
});
