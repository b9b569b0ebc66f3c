// What the progress display says while hosts wait, and how long a frozen gateway keeps them waiting.
import { join } from "node:path";
import { expect, test } from "vitest";
import { sh } from "../../src/shell.js";
import { exits, read, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 3 });

test("on a terminal, up says whom each host waits for, and the time runs", async () => {
  const { project } = fleet;
  project.inventory.hosts.h1.canary = true;
  project.inventory.defaults.rollout = { ...project.inventory.defaults.rollout, waveSize: 1 };
  project.inventory.defaults.gateway = { hungAfter: "90s" };
  project.declare();
  const command = sh`stty cols 120 rows 40; ${join(checkout, "bin/hermes-fleet.js")} up --yes`;
  const { stdout } = await exits(0, project.start("script", ["-qec", command, "/dev/null"]).finished);
  expect(new Set(stdout.match(/h2: waiting for canary h1 \(\d+s\)/g)).size).toBeGreaterThan(1);
  expect(stdout).toMatch(/h3: waiting for wave 1 of 2: h2 \(/);
  expect(stdout).toContain("3 changed");
});

test("a gateway that freezes in a drain is not waited for to the limit, and a plain log says who waits", async () => {
  const { project, hosts } = fleet;
  // The stand-in takes no turns, so its report is made to show one.
  await read(
    hosts[0],
    `cd ~/.hermes; kill -STOP $(sed 's/^{"pid": *\\([0-9]*\\).*/\\1/' gateway.pid)
    sed -i 's/"running"/"draining"/; s/"active_agents":0/"active_agents":1/' gateway_state.json`,
  );
  const { stdout, stderr } = await exits(0, project.fleet("restart", "--yes"));
  expect(stdout).toContain("h3: restarted");
  expect(stderr).toContain("h1: the gateway has had no heartbeat for 90s, so its drain ends");
  expect(stderr).toMatch(/^h1: draining the gateway: 1 in flight, for up to 300s \(\d+s so far\)$/m);
  const reminders = stderr.match(/^h2, h3: waiting for canary h1 \(.* so far\)$/gm);
  expect(reminders.length).toBeGreaterThan(2);
  expect(reminders.length).toBeLessThan(7);
  // The command restarted it, and the watchdog did not.
  expect((await exits(0, project.json("status"))).hosts.h1.findings).toEqual([]);
});
