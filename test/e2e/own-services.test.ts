// The operator's own services, timers and files, from one declaration, under systemd and launchd.
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { applyTo, driftOn, roundTripsOfDrift, statusNow, targetNamed } from "../support/direct.js";
import { read } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ linux: 1 });
const patience = { timeout: 60_000, interval: 500 };
const token = "token-marker-7c1d9e3f";

describe.each(["linux", "mac"])("on %s", (system) => {
  const host = () => (system === "linux" ? fleet.hosts[0] : fleet.macs[0]);
  const spec = () => fleet.project.inventory.hosts[host().name];
  const unit = system === "linux" ? "hermes-fleet-relay.service" : "ai.hermes.fleet.relay";
  const apply = () => applyTo(fleet.project, host());
  const drift = () => driftOn(fleet.project, host());
  // A process reads each source once, so a new value needs a new source.
  const takeTokenFrom = (file) => (spec().files["~/relay/token"].content = { secret: { file } });
  async function findings() {
    const status = await statusNow(targetNamed(fleet.project, host().name));
    return status.findings.filter(({ topic }) => topic === "services").map(({ level, text }) => `${level}: ${text}`);
  }

  test("they are applied, a file that was there is kept, and a second apply does nothing", async () => {
    const { project } = fleet;
    project.write("key", "key-marker-0123456789");
    project.inventory.defaults.env.API_SERVER_KEY = { secret: { file: "key" } };
    project.write("token", `${token}\n`);
    project.write("relay.sh", "#!/bin/sh\ncat relay/settings relay/token >seen\nexec sleep 7777\n");
    chmodSync(`${project.root}/relay.sh`, 0o755);
    await read(host(), "mkdir relay && echo mine >relay/settings && printf same >relay/notes");
    Object.assign(spec(), {
      files: {
        "~/bin/relay": { source: "relay.sh" },
        "~/relay/settings": { content: "port = $1\n", mode: "644" },
        "~/relay/notes": { content: "same" },
        "~/relay/token": { content: { secret: { file: "token" } } },
      },
      services: {
        relay: { command: ["~/bin/relay"], watches: ["~/relay/settings", "~/relay/token"] },
        tidy: { command: ["/bin/sh", "-c", "exit 3"], schedule: "day 28 03:07" },
      },
    });
    await apply();
    expect(await read(host(), "cat seen")).toBe(`port = $1\n${token}`);
    expect(await read(host(), "cat .hermes-fleet/saved/settings.*")).toBe("mine");
    expect(await read(host(), "ls -l relay/token")).toMatch(/^-rw------- /);
    expect(await apply()).toMatchObject({ changes: [] });
    expect(await roundTripsOfDrift(project, host())).toBe(1);
    expect(await findings()).toEqual(["ok: relay is running", "ok: tidy is scheduled"]);
  });

  test("a new secret restarts the service that watches it, and nothing else", async () => {
    fleet.project.write("longer", `${token}\nsecond line\n`);
    takeTokenFrom("longer");
    const outcome = await apply();
    expect(outcome.restarts).toEqual([unit]);
    expect((await host().run("cat seen")).stdout).toBe(`port = $1\n${token}\nsecond line\n`);
    const records = await read(
      host(),
      "cat .hermes-fleet/manifests/* .hermes-fleet/receipts.jsonl .hermes-fleet/saved/*",
    );
    expect(records + JSON.stringify(outcome)).not.toContain(token);
  });

  test("status and drift find damage, even without the secret's source, and an apply repairs it", async () => {
    await read(host(), "echo edited >>relay/settings; echo pasted-by-hand >relay/token; chmod 755 bin/relay");
    if (system === "linux") {
      await read(host(), `systemctl --user stop ${unit}; systemctl --user start hermes-fleet-tidy || true`);
    } else {
      await read(host(), `launchctl bootout gui/${host().uid}/${unit}`);
      await host().calendarTime(new Date("2030-01-28T03:07:00Z"));
    }
    await expect
      .poll(findings, patience)
      .toEqual([
        expect.stringMatching(/^failing: relay is not/),
        "failing: tidy is scheduled, but its last run exited 3",
      ]);

    const found = await drift();
    expect(found.changes).toMatchObject([
      { item: expect.stringMatching(/bin.relay$/), key: "mode", cause: "edited" },
      { item: expect.stringMatching(/settings$/), cause: "edited", diff: expect.stringContaining("-edited") },
      { item: expect.stringMatching(/token$/), cause: "edited" },
      { item: unit, key: "state" },
    ]);
    expect(JSON.stringify(found)).not.toMatch(/pasted|marker/);
    takeTokenFrom("absent");
    expect((await drift()).changes[2]).toMatchObject({ item: expect.stringMatching(/token$/), cause: "edited" });
    await expect(apply()).rejects.toThrow("a secret is missing");

    takeTokenFrom("token");
    await apply();
    expect(await drift()).toMatchObject({ status: "clean" });
  });

  test("their removal leaves other files, the gateway and the agent's data alone", async () => {
    await read(host(), "echo remembered >.hermes/MEMORY.md; echo state >relay/state");
    Object.assign(spec(), { files: null, services: null });
    expect(await apply()).toMatchObject({ restarts: [] });
    expect(await read(host(), "cat .hermes/MEMORY.md relay/* .hermes-fleet/saved/notes.*")).toBe(
      "remembered\nstate\nsame",
    );
    const left = await read(host(), "find bin .config Library .hermes-fleet/jobs ! -type d 2>/dev/null; true");
    expect(left).toContain("gateway");
    expect(left).not.toMatch(/relay|tidy/);
    expect(await drift()).toMatchObject({ status: "clean" });
  });
});
