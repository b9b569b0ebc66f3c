import { join } from "node:path";
import { expect, test } from "vitest";
import { apiKey, exits, read } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";
import { checkout } from "../support/project.js";

const fleet = useMacs({ macs: [{ autoLogin: true }, { consoleLogin: false }] });
const patiently = { timeout: 120_000, interval: 1000 };

test.each([
  { domain: "gui", index: 0 },
  { domain: "system", index: 1 },
])("in launchd's $domain domain, a restore that a power cut interrupts is undone", async ({ domain, index }) => {
  const { project } = fleet;
  const mac = fleet.macs[index];
  const here = ["--host", mac.name];
  const memory = () => read(mac, "cat .hermes/MEMORY.md");
  Object.assign(project.inventory.hosts[mac.name], { domain, backups: { schedule: "03:00" } });
  project.declare();
  await exits(0, project.fleet("up", "--yes", ...here));
  await read(mac, "echo early >.hermes/MEMORY.md");
  await exits(0, project.fleet("backup", ...here));
  await read(mac, "echo late >.hermes/MEMORY.md");

  // Hermes keeps retrying a key that is this short, which holds the restore open.
  project.env.TEST_API_KEY = "too-short";
  const restoring = project.start(join(checkout, "bin/hermes-fleet.js"), ["restore", "latest", "--yes", ...here]);
  project.env.TEST_API_KEY = apiKey;
  await expect.poll(() => restoring.result.stderr, patiently).toContain("waiting for the gateway to serve");
  expect(await memory()).toBe("early");
  await mac.powerOff({ hard: true });
  await exits(1, restoring.finished);
  await mac.powerOn();

  await expect.poll(async () => (await project.fleet("drift", ...here)).stdout, patiently).toContain("1 clean");
  await expect.poll(async () => (await project.fleet("status", ...here)).code, patiently).toBe(0);
  expect(await memory()).toBe("late");

  await exits(0, project.fleet("restore", "latest", "--yes", ...here));
  expect(await memory()).toBe("early");
});
