// Usage on Macs that have no developer tools: from a container's Python, and with no Python at all.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeBytes } from "../../src/converge/scripts.js";
import { askPython } from "../integration/formats/python.js";
import { standInVersions } from "../lab/index.js";
import { applyNow, targetNamed } from "../support/direct.js";
import { inDocker, installDockerDesktop } from "../support/docker-desktop.js";
import { exits, read } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ developerTools: false, mirror: false }], hermes: inDocker(standInVersions.healthy) });

test("the figures are unknown until there is a Python, and no dialog opens", async () => {
  const { project, macs } = fleet;
  const [mac] = macs;
  const agent = async () => (await exits(0, project.json("agents"))).json.agents[0];
  const engine = await installDockerDesktop(mac, [standInVersions.healthy]);
  onTestFinished(engine.stop);
  expect(await agent()).toMatchObject({ usage: null, usageProblem: expect.stringContaining("no Python") });

  await applyNow(targetNamed(project, "m1"));
  const path = join(project.root, "state.db");
  const turns = [{ session: "a", at: Date.now() / 1000 - 60, input_tokens: 42 }];
  askPython(new URL("../support/state-db.py", import.meta.url), { path, turns });
  await read(mac, writeBytes(".hermes/state.db", readFileSync(path)));
  expect(await agent()).toMatchObject({ usage: { tokens: { total: 42 } } });
  expect(mac.dialogs()).toEqual([]);
});
