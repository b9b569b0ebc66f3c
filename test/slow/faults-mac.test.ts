// The fault sweep on simulated Macs, in both domains, where launchd behaves in each of the less usual ways.
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { test } from "vitest";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { applyNow, differences, statusNow, targetNamed } from "../support/direct.js";
import { read } from "../support/fleet.js";
import { unusualLaunchd, useMacs } from "../support/mac.js";

const domains = ["gui", "system"];
const fleet = useMacs({
  macs: domains.map((name) => ({ name, autoLogin: name === "gui", consoleLogin: name === "gui", ...unusualLaunchd })),
});
const faultsPerDomain = 12;
const patience = { timeout: 120_000, interval: 1000 };

/** Puts the harness's checkpoint before the commands that change a Mac. It waits on a plain file here, not a pipe. */
function addCheckpoints(mac) {
  const [inside, outside] = ["/private/var/tmp/faults", `${mac.dir}/disk/private/var/tmp/faults`];
  const script = readFileSync(new URL("../faults/checkpoint.sh", import.meta.url), "utf8")
    .replace("/run/faults", inside)
    .replace("${SSH_CONNECTION:-}", "${SSH_CONNECTION:-}${SUDO_USER:-}")
    .replace('"$name ${2:-}" != "systemctl show"', '"$name ${1%-disabled}" != "launchctl print"')
    .replace("$(wc -l <$folder/steps)", "$(($(wc -l <$folder/steps)))")
    .replace("/usr/bin/$name", "/bin/$name");
  chmodSync(`${mac.dir}/disk/usr/bin`, 0o755);
  for (const name of ["mv", "rm", "chmod", "sync", "launchctl"])
    writeFileSync(`${mac.dir}/disk/usr/bin/${name}`, script, { mode: 0o755 });
  return {
    arm(step) {
      rmSync(outside, { recursive: true, force: true });
      mkdirSync(outside);
      writeFileSync(`${outside}/target`, `${step}\n`);
    },
    isReached: () => existsSync(`${outside}/told`),
    /** Returns the steps so far. */
    disarm: () => (rmSync(`${outside}/target`), readFileSync(`${outside}/steps`, "utf8").trim().split("\n")),
  };
}

test.concurrent.for(domains)(
  "a Mac in %s is left wholly old or wholly new",
  { timeout: 30 * 60_000 },
  async (domain, { expect }) => {
    const mac = fleet.macs.find(({ name }) => name === domain);
    /** A generation is in a key, the launcher, the plist and a power setting, so that a mixture of two shows. */
    const generation = (number) => {
      const gateway = {
        environment: { GENERATION: `${number}` },
        launchd: { ThrottleInterval: 2 + number },
        drainLimit: "0s",
      };
      Object.assign(fleet.project.inventory.hosts[domain], {
        domain,
        gateway,
        config: { number },
        pmset: { displaysleep: number },
      });
      return targetNamed(fleet.project, domain);
    };
    const checkpoints = addCheckpoints(mac);
    await applyNow(generation(1));
    await read(mac, "echo monday >.hermes/MEMORY.md");
    checkpoints.arm(0);
    let current = generation(2);
    await applyNow(current);
    const { length: count } = checkpoints.disarm();

    const chances = fc.sample(fc.noBias(fc.nat(999)), {
      seed: Number(process.env.FAULT_SEED ?? 2),
      numRuns: faultsPerDomain,
    });
    const endings = [];
    for (const [index, chance] of chances.entries()) {
      const [next, pool] = [generation(3 + index), new ConnectionPool()];
      checkpoints.arm(1 + Math.floor((count * (index + chance / 1000)) / faultsPerDomain));
      let hasEnded = false;
      const outcome = applyNow(next, { pool })
        .catch(String)
        .finally(() => (hasEnded = true));
      await expect.poll(() => hasEnded || checkpoints.isReached(), { ...patience, interval: 50 }).toBe(true);
      const cutsPower = index % 2 === 0;
      await (cutsPower ? mac.powerOff({ hard: true }) : pool.close());
      const message = `${cutsPower ? "power cut" : "lost controller"} at ${checkpoints.disarm().at(-1)}: ${await outcome}`;
      if (cutsPower) {
        // A new login session starts in the ordinary mode.
        mac.set({ onDemandOnly: false });
        await mac.powerOn();
      }

      const leftovers =
        "ls ~/.hermes-fleet /Library/LaunchDaemons; ps -axww -o command= | grep -c '[h]ermes-fleet-lock' || true";
      await expect
        .poll(() => read(mac, leftovers), { ...patience, message })
        .toMatch(/^(?![^]*(transaction\n|fleet-guard))[^]*\n0$/);
      await expect
        .poll(async () => (await statusNow(current)).gateways[0].state, { ...patience, message })
        .toBe("serving");
      mac.set({ onDemandOnly: true });
      const fromOld = await differences(current);
      if (fromOld.length > 0)
        expect(await differences((current = next)), `${message}; against the old: ${fromOld}`).toEqual([]);
      endings.push(fromOld.length > 0 ? "new" : "old");
    }
    console.log(`${domain}: ${count} steps; ${endings.join(" ")}`);
    expect(await read(mac, "cat .hermes/MEMORY.md")).toBe("monday");
    await applyNow((current = generation(1)));
    expect(await differences(current)).toEqual([]);
  },
);
