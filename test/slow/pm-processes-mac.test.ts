// launchd has no scopes, and a job's script has a session of its own. Each test continues from the one before.
import { expect, test } from "vitest";
import { applyNow, applyTo, targetNamed } from "../support/direct.js";
import { addEndlessJobs, endless, endlessOf, endlessOn, makeJobsDue, untilEndless } from "../support/endless-jobs.js";
import { exits, pmHermes, read } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ autoLogin: true }], hermes: pmHermes, proveKeys: false });
const spec = () => fleet.project.inventory.hosts.m1;
const onMac = (...args: string[]) => exits(0, fleet.project.fleet(...args, "--host", "m1"));

test("stopping a profile ends its job, and leaves another gateway's and the user's own processes", async () => {
  const [mac] = fleet.macs;
  Object.assign(spec(), { gateway: { drainLimit: "0s" }, profiles: { coder: { standalone: true } } });
  await applyTo(fleet.project, mac);
  await addEndlessJobs(mac, ["default", "coder"]);
  await read(
    mac,
    `HERMES_HOME=~/.hermes perl -MPOSIX -e 'exit if fork; setsid; exec @ARGV' ${endless("own")} >/dev/null 2>&1`,
  );
  await makeJobsDue(mac);
  await untilEndless(mac, endlessOf(["default", "coder"], "own"));

  await onMac("stop", "--profile", "coder", "--no-drain");
  expect(await endlessOn(mac)).toEqual(endlessOf(["default"], "own"));
}, 600_000);

test("stop --no-drain ends the rest", async () => {
  await onMac("stop", "--no-drain");
  expect(await endlessOn(fleet.macs[0])).toEqual(["own"]);
});

test("parking a shared profile ends its job, and removing the host ends them all", async () => {
  const { project, macs } = fleet;
  const [mac] = macs;
  await onMac("start");
  spec().profiles.coder = {};
  await applyTo(project, mac);
  await makeJobsDue(mac);
  await untilEndless(mac, endlessOf(["default", "coder"], "own"));

  spec().profiles.coder = { parked: true };
  await applyTo(project, mac);
  expect((await endlessOn(mac)).filter((name) => !name.startsWith("default"))).toEqual(["own"]);

  await makeJobsDue(mac);
  await untilEndless(mac, endlessOf(["default"], "own"));
  await applyNow(targetNamed(project, "m1"), { leaving: true });
  expect(await endlessOn(mac)).toEqual(["own"]);
});
