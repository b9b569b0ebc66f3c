// Hung gateways, and gateways that only look hung. Each case has a gateway of its own, so all wait out the limit at once.
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sh } from "../../src/shell.js";
import { ask, output, startModel } from "../lab/index.js";
import { applyTo, differences, statusNow, targetNamed } from "../support/direct.js";
import { containersOn, inDocker, installDocker } from "../support/docker.js";
import { apiKey, pinned, read, realHermes, tinyHermes } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ name: "gui" }, { name: "system", consoleLogin: false }], linux: 3 });
const hosts = {};
const ports = { default: 8642, frozen: 8643, busy: 8644, asleep: 8645 };
/** The limit of 90 seconds, and two of the watchdog's ticks. */
const pastLimitMs = 110_000;
const patience = { timeout: 200_000, interval: 3000 };
let slowModel, held;

/** A gateway hook that blocks the event loop for good once a file appears. */
const blocker = `import asyncio, os, time
def check():
    path = os.path.expanduser("~/.hermes/block")
    if os.path.exists(path):
        os.remove(path)
        time.sleep(86400)
    asyncio.get_running_loop().call_later(1, check)
async def handle(event, context):
    check()
`;

const folderOf = (profile) => `~/.hermes${profile === "default" ? "" : `/profiles/${profile}`}`;
const nameOf = (profile) => (profile === "default" ? "gateway" : `gateway-${profile}`);
const say = (host, profile, text) => ask(host, { key: apiKey, text, port: host.apiPort ?? ports[profile] });
const status = (host) => statusNow(targetNamed(fleet.project, host.name));
const heartbeatOf = (host, profile) => read(host, `cat ${folderOf(profile)}/state/gateway.heartbeat || true`);

/** By its heartbeat, so that a new one shows only once it is up. */
async function pidOf(host, profile) {
  await expect.poll(() => heartbeatOf(host, profile), patience).not.toBe("");
  return JSON.parse(await heartbeatOf(host, profile)).pid;
}

async function restartsOf(host, profile) {
  const isIt = new RegExp(`${nameOf(profile)}(\\.service)? hung`);
  return (await status(host)).findings.filter(({ topic, text }) => topic === "watchdog" && isIt.test(text));
}

async function expectReported(host, profile, since, why = "no heartbeat for 90s") {
  const [finding] = await restartsOf(host, profile);
  expect(finding).toMatchObject({ level: "warning", text: expect.stringMatching(`\\(${why}\\)$`) });
  expect(Date.parse(/at (\S+)/.exec(finding.text)[1])).toBeGreaterThan(since);
}

beforeAll(async () => {
  const { project, macs, lab } = fleet;
  const [old, current, docker] = fleet.hosts;
  Object.assign(hosts, { "0.19": old, "0.22": current, docker, gui: macs[0], system: macs[1] });
  slowModel = await startModel({ address: lab.controllerAddress });
  const { defaults, hosts: specs } = project.inventory;
  const standalone = (...names) =>
    Object.fromEntries(
      names.map((name) => {
        const model = { ...defaults.config.model, ...(name === "busy" && { base_url: slowModel.url }) };
        const env = { ...defaults.env, API_SERVER_PORT: `${ports[name]}` };
        return [name, { standalone: true, config: { model }, env }];
      }),
    );
  defaults.gateway = { hungAfter: "90s", healthyWithin: "5m" };
  // The watchdog must write its record where the gateway cannot.
  const confined = { PrivateUsers: true, ProtectHome: "read-only", ReadWritePaths: "/home/agent/.hermes" };
  Object.assign(specs[old.name], {
    hermes: realHermes,
    gateway: { systemd: { Service: confined } },
    profiles: standalone("frozen", "busy", "asleep"),
  });
  Object.assign(specs[current.name], {
    hermes: { ...pinned("0.22.2", fleet), method: "installer" },
    config: { gateway: { loop_watchdog_probe_interval_s: 10 } },
    profiles: standalone("frozen", "busy"),
  });
  specs[docker.name].hermes = inDocker(tinyHermes.version);
  specs.gui.hermes = realHermes;
  Object.assign(specs.system, { domain: "system", profiles: { asleep: { standalone: true } } });

  const addBlocker = sh`mkdir -p ~/.hermes/hooks/block && cd ~/.hermes/hooks/block
    printf 'name: block\\nevents: ["gateway:startup"]\\n' >HOOK.yaml; printf %s ${blocker} >handler.py`;
  await Promise.all(
    Object.values(hosts).map(async (host) => {
      if (host === old || host === current) await read(host, addBlocker);
      if (host === docker) {
        await installDocker(host, [tinyHermes.version]);
        await output(host.root("usermod -aG docker agent"));
        await host.reboot();
      }
      await applyTo(project, host);
    }),
  );
  held = slowModel.hold();
});

afterAll(() => slowModel?.close());

// Not `test.concurrent`, which runs five at a time.
let outcomes;
const cases = {};
const together = (name, work) => {
  cases[name] = work;
  test(name, async () => {
    outcomes ??= Object.fromEntries(Object.entries(cases).map(([one, run]) => [one, run().catch((error) => error)]));
    const error = await outcomes[name];
    if (error) throw error;
  });
};

describe("a gateway that has hung is restarted, and status says when", () => {
  for (const [where, profile, answers] of [
    ["0.19", "frozen", true],
    ["0.22", "frozen", true],
    ["gui", "default", true],
    ["system", "default", false],
  ]) {
    together(`${where}: by SIGSTOP`, async () => {
      const host = hosts[where];
      const [pid, since] = [await pidOf(host, profile), Date.now()];
      await read(host, `kill -STOP ${pid}`);
      await sleep(85_000);
      await expect.poll(() => pidOf(host, profile), patience).not.toBe(pid);
      expect((await host.run(`kill -0 ${pid}`)).code).not.toBe(0);
      if (answers) expect(await say(host, profile, "back?")).toBe("mock heard: back?");
      await expectReported(host, profile, since + 85_000);
    });
  }

  for (const [where, why] of [["0.19"], ["0.22", "its event loop was stuck"]]) {
    together(`${where}: with a stuck event loop`, async () => {
      const host = hosts[where];
      const [pid, since] = [await pidOf(host, "default"), Date.now()];
      await read(host, "touch ~/.hermes/block");
      await sleep(55_000);
      await expect.poll(() => pidOf(host, "default"), patience).not.toBe(pid);
      expect(await say(host, "default", "back?")).toBe("mock heard: back?");
      await expectReported(host, "default", since, why);
    });
  }

  together("in a container that was paused", async () => {
    const host = hosts.docker;
    const [[container], since] = [await containersOn(host), Date.now()];
    const contained = "grep -lE '^NSpid:\\s+[0-9]+\\s+[0-9]' /proc/[0-9]*/status | cut -d/ -f3";
    await output(host.root(`kill -STOP $(${contained})`));
    await sleep(85_000);
    await expect.poll(() => containersOn(host), patience).toEqual([expect.not.stringContaining(container)]);
    await expectReported(host, "default", since + 85_000);
  });
});

describe("a gateway is left alone", () => {
  // On 0.22, this many turns leave no thread to write the heartbeat. The API server takes ten at most.
  const threads = availableParallelism() + 4;

  together("while it waits for its model, on both generations", async () => {
    const busy = [hosts["0.19"], hosts["0.22"]];
    const pids = await Promise.all(busy.map((host) => pidOf(host, "busy")));
    const turns = [busy[0], ...Array(Math.min(threads, 10)).fill(busy[1])];
    // The client gives up before the model is released.
    for (const [index, host] of turns.entries()) say(host, "busy", `turn ${index}`).catch(() => undefined);
    const arrived = () => new Set(JSON.stringify(slowModel.requests).match(/"turn \d+"/g)).size;
    await expect.poll(arrived, patience).toBe(turns.length);
    const heartbeat = await heartbeatOf(busy[1], "busy");
    await sleep(pastLimitMs);
    if (threads <= 10) expect(await heartbeatOf(busy[1], "busy")).toBe(heartbeat);
    const { gateways } = await status(busy[1]);
    held.release();
    for (const [index, host] of busy.entries()) {
      expect([await pidOf(host, "busy"), await restartsOf(host, "busy")]).toEqual([pids[index], []]);
    }
    expect(gateways.find(({ service }) => service.includes("busy")).state).toBe("serving");
  });

  for (const where of ["0.19", "system"]) {
    together(`${where}: after a sleep, even if it wakes later than its watchdog`, async () => {
      const host = hosts[where];
      const pid = await pidOf(host, "asleep");
      // The watchdog has seen a heartbeat by then.
      await sleep(11_000);
      const watchdog = await read(
        host,
        "ps -xww -o pid= -o command= | awk '/[w]atch-gateway-asleep/ { print $1; exit }'",
      );
      await read(host, `kill -STOP ${watchdog} ${pid}`);
      await sleep(100_000);
      await read(host, `kill -CONT ${watchdog}; sleep 11; kill -CONT ${pid}; sleep 1; kill -0 ${watchdog} ${pid}`);
      expect([await pidOf(host, "asleep"), await restartsOf(host, "asleep")]).toEqual([pid, []]);
    });
  }
});

test("every host then serves and matches, with one watchdog for each gateway", async () => {
  for (const host of Object.values(hosts)) {
    await expect.poll(async () => (await status(host)).status, patience).toBe("serving");
    expect(await differences(targetNamed(fleet.project, host.name))).toEqual([]);
    const watched = (await read(host, "ps -xww -o command=")).match(/watch-gateway\S* \w+ \d+/g);
    expect(new Set(watched).size, host.name).toBe((await status(host)).gateways.length);
  }
});
