// The dashboard of docs/services.md, on real Hermes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { applyTo, driftOn } from "../support/direct.js";
import { realHermes, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hermes: realHermes, proveKeys: false });

test("it serves its page and sees the gateway, and is not taken for a second one", async () => {
  const { project, hosts } = fleet;
  const examples = readFileSync(join(checkout, "docs/services.md"), "utf8").matchAll(/```yaml\n([^`]*)```/g);
  project.inventory.hosts.h1.services = parse([...examples].find(([, text]) => text.includes("dashboard"))[1]).services;
  await applyTo(project, hosts[0]);

  const get = async (path) => (await hosts[0].run(`curl -fsS http://127.0.0.1:9119${path}`)).stdout;
  await expect.poll(() => get("/"), { timeout: 240_000, interval: 2000 }).toMatch(/<title>Hermes/);
  expect(JSON.parse(await get("/api/status"))).toMatchObject({ gateway_running: true });
  expect(await driftOn(project, hosts[0])).toMatchObject({ status: "clean" });
});
