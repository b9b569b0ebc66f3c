// Stopping, starting and going back on a Mac, in either launchd domain.
import { expect, test } from "vitest";
import { exits, read } from "../support/fleet.js";
import { gatewayRunOf, printJob, useMacs } from "../support/mac.js";
import { applyNow, differences, driftNow, targetNamed } from "../support/direct.js";

const fleet = useMacs({ macs: [{ autoLogin: true }] });
const patience = { timeout: 90_000, interval: 1000 };

test.each(["gui", "system"])("in the %s domain, a stop outlasts a reboot, and rollback serves", async (domain) => {
  const { project } = fleet;
  const [mac] = fleet.macs;
  const withTurns = (turns: number) => {
    Object.assign(project.inventory.hosts.m1, { domain, config: { agent: { max_turns: turns } } });
    return targetNamed(project, "m1");
  };
  const [good, bad] = [withTurns(7), withTurns(9)];
  await applyNow(good);
  await applyNow(bad);
  await exits(0, project.fleet("rollback"));
  expect(await driftNow(good)).toMatchObject({ status: "held", changes: [] });

  await exits(0, project.fleet("stop", ...(domain === "gui" ? ["--no-drain"] : [])));
  expect(await gatewayRunOf(mac)).toBe("");
  await mac.powerOff();
  await mac.powerOn();
  await expect.poll(async () => (await printJob(mac, undefined, domain))?.["last exit code"], patience).toBe("0");
  expect((await applyNow(bad)).held).toMatch(/^rolled back by .*; stopped by /);
  expect(await gatewayRunOf(mac)).toBe("");

  await exits(0, project.fleet("start"));
  expect(await differences(good)).toEqual([]);
  if (domain === "gui") return;

  await applyNow(bad);
  await exits(0, project.fleet("stop", "--no-drain"));
  await applyNow(bad, { leaving: true });
  expect(await read(mac, "ls ~/.hermes-fleet")).not.toMatch(/hold|previous/);
});
