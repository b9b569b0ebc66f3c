// Real Hermes and the real llama-server, through Pulumi. Each test continues from the one before.
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { cached } from "../lab/cache.js";
import { ask } from "../lab/index.js";
import { apiKey, exits, read, realHermes, useFleet } from "../support/fleet.js";
import { startDownloads } from "../support/local-model.js";

const fleet = useFleet({ hermes: realHermes });
const say = () => ask(fleet.hosts[0], { key: apiKey, text: "hello" });
const pulumi = (...args) => exits(0, fleet.project.pulumi(...args, "--yes", "--skip-preview", "--stack", "linux"));

let hub, localModel;
beforeAll(async () => {
  hub = await startDownloads(fleet.lab.controllerAddress);
  const offer = (name) => hub.offer(name, readFileSync(cached(`llama-cpp/${name}`)));
  localModel = { model: offer("tiny.gguf"), llamaCpp: offer("llama.tar.gz"), cacheType: "q8_0", spareGiB: 0 };
});
afterAll(() => hub?.close());

test("Hermes answers through a llama-server that pulumi up installed, and again after a reboot", async () => {
  const { project, hosts, model } = fleet;
  project.inventory.hosts.h1.localModel = localModel;
  project.declare();
  await exits(0, project.fleet("env"));
  await pulumi("up");
  expect(await say()).toBe("ok");

  await hosts[0].reboot();
  await expect.poll(() => say().catch(String), { timeout: 240_000, interval: 2000 }).toBe("ok");
  expect(model.requests).toEqual([]);
  await exits(0, project.fleet("drift"));
  expect((await exits(0, project.fleet("status"))).stdout).toContain("produced a token");
});

test("the server answers nobody who lacks the key that the host made", async () => {
  const { project, hosts } = fleet;
  const request = `curl -s -o /dev/null -w '%{http_code}' -H 'Origin: https://example.net' -d '{"prompt":"a"}'`;
  expect(await read(hosts[0], `${request} 127.0.0.1:9931/completion`)).toBe("401");
  expect(project.state() + project.transcript).not.toContain(await read(hosts[0], "cat .hermes-fleet/local-model/key"));
});

test("drift finds a damaged library, and pulumi up repairs it", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "rm ~/.hermes-fleet/local-model/llama.cpp-*/bin/lib/libllama.so.0");
  expect((await exits(2, project.fleet("drift"))).stdout).toContain("changed since it was verified");
  await pulumi("up");
  await exits(0, project.fleet("drift"));
  expect(await say()).toBe("ok");
});

test("in a program of the user's own, a LocalModel gives its settings to a HermesHost", async () => {
  const { project, hosts, lab } = fleet;
  await pulumi("destroy");
  expect(await read(hosts[0], "ls ~/.hermes-fleet")).not.toContain("local-model");
  project.write(
    "stacks/index.js",
    `import { HermesHost, LocalModel } from "hermes-fleet";
     const account = { ssh: "agent@h1", platform: "linux-x64", sshConfig: "${lab.sshConfig}" };
     const tiny = new LocalModel("tiny", { ...account, ...${JSON.stringify(localModel)}, port: 9000 });
     new HermesHost("h1", {
       ...account,
       hermes: ${JSON.stringify(realHermes)},
       config: { model: tiny.settings },
       env: { API_SERVER_KEY: { secret: { env: "TEST_API_KEY" } } },
     });`,
  );
  const { stdout } = await exits(0, project.pulumi("preview", "--diff", "--stack", "linux"));
  expect(stdout).toContain("http://127.0.0.1:9000/v1");
  await pulumi("up");
  expect(await say()).toBe("ok");
});
