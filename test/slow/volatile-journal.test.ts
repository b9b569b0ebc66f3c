// A host whose journal is in memory, as on Raspberry Pi OS and RHEL, where the agent's account cannot read it.
import { expect, test } from "vitest";
import { output, standInVersions } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet();

test("the cause of a failed start still reaches the operator, and nothing of the search for it is left", async () => {
  const [{ project }, [host]] = [fleet, fleet.hosts];
  await output(
    host.root(
      "printf '[Journal]\\nStorage=volatile\\n' >/etc/systemd/journald.conf.d/volatile.conf; rm -r /var/log/journal",
    ),
  );
  await host.reboot();
  await applyTo(project, host);
  expect((await host.run("journalctl --user --quiet")).stdout).toBe("");

  project.inventory.defaults.hermes = { ...tinyHermes, version: standInVersions.crashing };
  expect(await refusalOf(project, host)).toMatch(/cannot start[^]*the previous gateway serves again/);
  project.inventory.defaults.hermes = tinyHermes;
  expect((await driftOn(project, host)).status).toBe("clean");
  expect((await host.run("systemctl --user cat hermes-fleet-gateway")).stdout).not.toContain("StandardOutput");
});
