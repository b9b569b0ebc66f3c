// Hermes in a container on a Mac with no Python, whose engine is in a virtual machine.
import { rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { containersOn, imageOf, inDocker, installDockerDesktop, pulledOn } from "../support/docker-desktop.js";
import { read } from "../support/fleet.js";
import { gatewayLabel, useMacs } from "../support/mac.js";
import { applyNow, differences, statusNow, targetNamed } from "../support/direct.js";

const { healthy, newerSchema } = standInVersions;
const versions = [healthy, newerSchema];
const fleet = useMacs({ macs: [{ developerTools: false, mirror: false }], hermes: inDocker(healthy) });

test("an agent is installed, repaired, updated after a backup, and removed", async () => {
  const { project, macs } = fleet;
  const [mac] = macs;
  const target = () => targetNamed(project, "m1");
  const engine = await installDockerDesktop(mac, versions);
  onTestFinished(engine.stop);

  writeFileSync(`${engine.folder}/locked-keychain`, "");
  await expect(applyNow(target())).rejects.toThrow("keychain, which is locked over SSH");
  rmSync(`${engine.folder}/locked-keychain`);
  writeFileSync(`${engine.folder}/no-host-networking`, "");
  await expect(applyNow(target())).rejects.toThrow("turn on host networking");
  rmSync(`${engine.folder}/no-host-networking`);
  await applyNow(target());
  expect((await statusNow(target())).status).toBe("serving");
  expect((await applyNow(target())).changes).toEqual([]);
  await read(mac, "echo monday >.hermes/MEMORY.md; echo 'theirs: kept' >>.hermes/config.yaml");

  await read(mac, `launchctl bootout gui/501/${gatewayLabel}`);
  await expect.poll(() => containersOn(mac), { timeout: 60_000, interval: 300 }).toEqual([]);
  await read(mac, `/usr/local/bin/docker image rm ${imageOf(healthy)}`);
  expect(await differences(target())).toEqual(["hermes", `${gatewayLabel} state`]);
  await applyNow(target());

  project.inventory.defaults.hermes = inDocker(newerSchema);
  await applyNow(target());
  expect(await statusNow(target())).toMatchObject({ status: "serving", release: expect.stringContaining(newerSchema) });
  expect(await read(mac, "unzip -p .hermes-fleet/backups/*-update.zip MEMORY.md")).toBe("monday");

  await applyNow(target(), { leaving: true });
  expect([await containersOn(mac), await pulledOn(mac, versions)]).toEqual([[], []]);
  expect(await read(mac, "cat .hermes/MEMORY.md .hermes/config.yaml")).toMatch(/^monday[^]*theirs: kept/);
  expect(await mac.dialogs()).toEqual([]);
});
