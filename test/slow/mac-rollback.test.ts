// A change that does not end well is undone on a Mac, in either domain, with or without its controller.
import { beforeAll, describe, expect, test } from "vitest";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { applyNow, differences, statusNow, targetNamed } from "../support/direct.js";
import { read } from "../support/fleet.js";
import { gatewayRunOf, useMacs } from "../support/mac.js";

const fleet = useMacs({
  macs: [
    { name: "gui", autoLogin: true, bootoutEndsDescendants: true },
    { name: "system", consoleLogin: false },
  ],
});
const patience = { timeout: 90_000, interval: 1000 };
// The gateway starts with so short a key, but never connects, which holds the change open.
const neverConnects = { API_SERVER_KEY: "short" };

describe.each(["gui", "system"])("in the %s domain", (domain) => {
  let mac, good;

  function changed(keys) {
    const { hosts } = fleet.project.inventory;
    const before = hosts[domain];
    hosts[domain] = { ...before, ...keys, env: { ...before.env, ...keys.env } };
    const target = targetNamed(fleet.project, domain);
    hosts[domain] = before;
    return target;
  }

  /** Resolves once the new gateway runs, while the apply still waits for it to be healthy. */
  async function startBadChange(options = {}) {
    const gateway = { environment: { BAD: "1" }, launchd: { ThrottleInterval: 7 }, drainLimit: "0s" };
    const bad = changed({ env: neverConnects, gateway, pmset: { womp: 1 } });
    const outcome = applyNow(bad, options).catch((error) => error);
    await expect.poll(() => read(mac, "cat ~/.hermes/gateway_state.json"), patience).toContain("retrying");
    return { outcome };
  }

  async function expectUndone() {
    await expect.poll(() => read(mac, "ls ~/.hermes-fleet"), patience).not.toContain("transaction");
    await expect
      .poll(() => read(mac, "launchctl print system | grep -vF '=>'; launchctl list"), patience)
      .not.toContain("fleet-guard");
    await expect.poll(async () => (await statusNow(good)).status, patience).toBe("serving");
    expect(await differences(good)).toEqual([]);
    expect(await read(mac, "pmset -g custom")).toMatch(/womp +0/);
  }

  beforeAll(async () => {
    mac = fleet.macs.find(({ name }) => name === domain);
    fleet.project.inventory.hosts[domain].domain = domain;
    await applyNow((good = changed({})));
  });

  test("a new plist whose gateway is not healthy is replaced by the old one, and pmset is put back", async () => {
    const gateway = { launchd: { ThrottleInterval: 7 }, healthyWithin: "1s", drainLimit: "0s" };
    await expect(applyNow(changed({ env: neverConnects, gateway, pmset: { womp: 1 } }))).rejects.toThrow(
      "rolled back, and the previous gateway serves again",
    );
    expect(await differences(good)).toEqual([]);
    expect(
      await read(
        mac,
        "launchctl print system/ai.hermes.fleet.gateway || launchctl print gui/501/ai.hermes.fleet.gateway",
      ),
    ).toContain("minimum runtime = 30");
    expect(await read(mac, "pmset -g custom")).toMatch(/womp +0/);
  });

  test("the host undoes a change by itself when the controller goes away", async () => {
    const pool = new ConnectionPool();
    const { outcome } = await startBadChange({ pool });
    await pool.close();
    expect(await outcome).toBeInstanceOf(Error);
    await expectUndone();
  });

  test("after a power cut in the middle of a change, the old gateway is the only one to start", async () => {
    const { outcome } = await startBadChange();
    await read(mac, "mv ~/.hermes-fleet/current/hermes ~/entry");
    const recording = `#!/bin/sh\necho "started with BAD=$BAD" >>~/starts; exec ~/entry "$@"`;
    await read(mac, `cd ~/.hermes-fleet/current; echo '${recording}' >hermes; chmod 700 hermes`);
    await mac.powerOff({ hard: true });
    expect(await outcome).toBeInstanceOf(Error);

    await mac.powerOn();
    await expect.poll(() => gatewayRunOf(mac), patience).not.toBe("");
    await expectUndone();
    expect(await read(mac, "mv ~/entry ~/.hermes-fleet/current/hermes; sort -u ~/starts")).toBe("started with BAD=");
  });

  test("after a power cut in the middle of removing every job, the gateway comes back", async () => {
    let cut;
    // The power settings change after the jobs have gone, and before that is confirmed.
    const progress = (doing) => void (doing.includes("power settings") && (cut ??= mac.powerOff({ hard: true })));
    await expect(applyNow(changed({ parked: true, pmset: { womp: 1 } }), { progress })).rejects.toThrow();
    await cut;
    await mac.powerOn();
    await expectUndone();
  });
});
