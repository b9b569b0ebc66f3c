import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, exits, read, realHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ hermes: { ...realHermes, version: "0.18.2" } });

test("with the state and the secret's source gone, rollback brings the previous real Hermes back", async () => {
  const { project, hosts, model } = fleet;
  const [host] = hosts;
  const say = (text: string) => ask(host, { key: apiKey, text, session: "one" });
  const version = async () => JSON.parse(await read(host, "curl -s 127.0.0.1:8642/health")).version;
  await exits(0, project.fleet("up", "--yes"));
  project.inventory.defaults.hermes.version = "0.19.0";
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  expect(await version()).toBe("0.19.0");
  await say("remember the lighthouse");

  rmSync(join(project.root, "state"), { recursive: true });
  delete project.env.TEST_API_KEY;
  expect((await exits(0, project.fleet("rollback"))).stdout).toContain("hermes is 0.18.2 from PyPI again");
  expect(await version()).toBe("0.18.2");
  expect(await say("still there?")).toBe("mock heard: still there?");
  const turn = model.requests.findLast(({ messages }) => messages.at(-1).content === "still there?");
  expect(JSON.stringify(turn.messages)).toContain("remember the lighthouse");
});
