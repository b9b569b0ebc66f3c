// Hung gateways, and gateways that only look hung. Each case has a gateway of its own, so all wait out the limit at once.
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { sh } from "../../src/shell.js";
import { ask, output, startModel } from "../lab/index.js";
import { applyTo, differences, statusNow, targetNamed } from "../support/direct.js";
import { containersOn, inDocker, startDocker } from "../support/docker.js";
import { apiKey, pinned, read, realHermes, tinyHermes } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

vi.setConfig({ maxConcurrency: 20, testTimeout: 600_000 });

const fleet = useMacs({ macs: [{ name: "gui" }, { name: "system", consoleLogin: false }], linux: 3, docker: true });
const limit = 90;
const ports = { default: 8642, busy: 8643, stuck: 8644, asleep: 8645 };
const folderOf = (profile) => `~/.hermes${profile === "default" ? "" : `/profiles/${profile}`}`;
/** The model of each host's `busy` profile, by the host's name. */
const slowModels = {};

beforeAll(() => {
  fleet.project.inventory.defaults.gateway = { hungAfter: `${limit}s`, healthyWithin: "5m" };
});
afterAll(() => Promise.all(Object.values(slowModels).map((model) => model.close())));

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

async function declareAndApply(host, keys) {
  Object.assign(fleet.project.inventory.hosts[host.name], keys);
  await applyTo(fleet.project, host);
  return host;
}

/** `configs` has the standalone profiles beside `busy`, each with what it adds to the usual config. */
async function withProfiles(host, keys, configs) {
  const { config, env } = fleet.project.inventory.defaults;
  const standalone = (name, more) => ({
    standalone: true,
    config: { ...config, ...more },
    env: { ...env, API_SERVER_PORT: `${ports[name]}` },
  });
  const hook = `${folderOf("stuck")}/hooks/block`;
  await read(host, `mkdir -p ${hook} && cd ${hook} && ${sh`printf %s ${blocker} >handler.py`}`);
  await read(host, `printf 'name: block\\nevents: ["gateway:startup"]\\n' >${hook}/HOOK.yaml`);
  const slowModel = (slowModels[host.name] = await startModel({ address: fleet.lab.controllerAddress }));
  const busy = standalone("busy", { model: { ...config.model, base_url: slowModel.url } });
  const others = Object.entries(configs).map(([name, more]) => [name, standalone(name, more)]);
  return declareAndApply(host, { ...keys, profiles: { busy, ...Object.fromEntries(others) } });
}

const setUp = {
  "0.19"() {
    // The watchdog must write its record where the gateway cannot.
    const Service = { PrivateUsers: true, ProtectHome: "read-only", ReadWritePaths: "/home/agent/.hermes" };
    const keys = { hermes: realHermes, gateway: { systemd: { Service } } };
    return withProfiles(fleet.hosts[0], keys, { stuck: {}, asleep: {} });
  },
  "0.22"() {
    const hermes = { ...pinned("0.22.2", fleet), method: "installer" };
    return withProfiles(fleet.hosts[1], { hermes }, { stuck: { gateway: { loop_watchdog_probe_interval_s: 10 } } });
  },
  async docker() {
    const host = fleet.hosts[2];
    await startDocker(host);
    await output(host.root("usermod -aG docker agent"));
    await host.reboot();
    return declareAndApply(host, { hermes: inDocker(tinyHermes.version) });
  },
  gui: () => declareAndApply(fleet.macs[0], { hermes: realHermes }),
  system: () => declareAndApply(fleet.macs[1], { domain: "system" }),
};
const hosts = {};
const hostFor = (where) => (hosts[where] ??= setUp[where]());

const say = (host, profile, text) => ask(host, { key: apiKey, text, port: host.apiPort ?? ports[profile] });
const status = (host) => statusNow(targetNamed(fleet.project, host.name));
const heartbeatOf = (host, profile) => read(host, `cat ${folderOf(profile)}/state/gateway.heartbeat || true`);
const until = (look) => vi.waitUntil(look, { timeout: 200_000, interval: 3000 });

/** By its heartbeat, so that a new one shows only once it is up. */
const pidOf = async (host, profile) => JSON.parse(await until(() => heartbeatOf(host, profile))).pid;

async function restartsOf(host, profile) {
  const isIt = new RegExp(`gateway${profile === "default" ? "" : `-${profile}`}(\\.service)? hung`);
  return (await status(host)).findings.filter(({ topic, text }) => topic === "watchdog" && isIt.test(text));
}

async function expectReported(host, profile, since, why = `no heartbeat for ${limit}s`) {
  const [finding] = await restartsOf(host, profile);
  expect(finding).toMatchObject({ level: "warning", text: expect.stringMatching(`\\(${why}\\)$`) });
  expect(Date.parse(/at (\S+)/.exec(finding.text)[1])).toBeGreaterThan(since);
}

describe.concurrent("the watchdog", () => {
  const almostLimitMs = (limit - 35) * 1000;

  test.each(["0.19", "0.22", "gui", "system"])("%s: restarts a gateway after SIGSTOP", async (where) => {
    const host = await hostFor(where);
    const [pid, since] = [await pidOf(host, "default"), Date.now()];
    await read(host, `kill -STOP ${pid}`);
    await sleep(almostLimitMs);
    await until(async () => (await pidOf(host, "default")) !== pid);
    expect((await host.run(`kill -0 ${pid}`)).code).not.toBe(0);
    await expectReported(host, "default", since + almostLimitMs);
    // That Mac has the stand-in, which takes no turns.
    if (where !== "system") expect(await say(host, "default", "back?")).toBe("mock heard: back?");
  });

  test.each([
    ["0.19", undefined],
    ["0.22", "its event loop was stuck"],
  ])("%s: sees to a standalone gateway whose event loop is stuck", async (where, why) => {
    const host = await hostFor(where);
    const [pid, since] = [await pidOf(host, "stuck"), Date.now()];
    await read(host, "touch ~/.hermes/block");
    await sleep(almostLimitMs);
    await until(async () => (await pidOf(host, "stuck")) !== pid);
    await expectReported(host, "stuck", since, why);
  });

  test("docker: replaces a container that was paused", async () => {
    const host = await hostFor("docker");
    const [[container], since] = [await containersOn(host), Date.now()];
    const contained = "grep -lE '^NSpid:\\s+[0-9]+\\s+[0-9]' /proc/[0-9]*/status | cut -d/ -f3";
    await output(host.root(`kill -STOP $(${contained})`));
    await sleep(almostLimitMs);
    await until(async () => (await containersOn(host)).some((id) => id !== container));
    expect(await containersOn(host)).toHaveLength(1);
    await expectReported(host, "default", since + almostLimitMs);
  });

  // On 0.22, this many turns leave no thread to write the heartbeat. The API server takes ten at most.
  const threads = availableParallelism() + 4;

  test.each([
    ["0.19", 1],
    ["0.22", Math.min(threads, 10)],
  ])("%s: leaves a gateway that waits for its model", async (where, turns) => {
    const host = await hostFor(where);
    const model = slowModels[host.name];
    const pid = await pidOf(host, "busy");
    const { release } = model.hold();
    // The client may give up before the model is released.
    for (let turn = 0; turn < turns; turn++) say(host, "busy", `turn ${turn}`).catch(() => undefined);
    await until(() => new Set(JSON.stringify(model.requests).match(/"turn \d+"/g)).size === turns);
    const heartbeat = await heartbeatOf(host, "busy");
    await sleep((limit + 15) * 1000);
    expect((await heartbeatOf(host, "busy")) === heartbeat, "the heartbeat stalls").toBe(turns === threads);
    const { gateways } = await status(host);
    release();
    expect([await pidOf(host, "busy"), await restartsOf(host, "busy")]).toEqual([pid, []]);
    expect(gateways.find(({ service }) => service.includes("busy")).state).toBe("serving");
  });

  test("0.19: leaves a gateway after a sleep, even one that wakes later than its watchdog", async () => {
    const host = await hostFor("0.19");
    const pid = await pidOf(host, "asleep");
    // The watchdog has seen a heartbeat by then.
    await sleep(11_000);
    const watchdog = await read(
      host,
      "ps -xww -o pid= -o command= | awk '/[w]atch-gateway-asleep/ { print $1; exit }'",
    );
    await read(host, `kill -STOP ${watchdog} ${pid}`);
    await sleep((limit + 10) * 1000);
    await read(host, `kill -CONT ${watchdog}; sleep 11; kill -CONT ${pid}; sleep 1; kill -0 ${watchdog} ${pid}`);
    expect([await pidOf(host, "asleep"), await restartsOf(host, "asleep")]).toEqual([pid, []]);
  });
});

test.each(Object.keys(setUp))("%s: then serves and matches, with one watchdog for each gateway", async (where) => {
  const host = await hostFor(where);
  const verdict = async () => {
    const found = await status(host);
    return found.status === "serving" ? found.status : found;
  };
  // On 0.22 a gateway may also exit as it starts beside another. After two exits, it counts as crash-looping until it
  // has stayed up for twice the time between them.
  await expect.poll(verdict, { timeout: 540_000, interval: 3000 }).toBe("serving");
  expect(await differences(targetNamed(fleet.project, host.name))).toEqual([]);
  const watched = (await read(host, "ps -xww -o command=")).match(/watch-gateway\S* \w+ \d+/g);
  expect(new Set(watched).size).toBe((await status(host)).gateways.length);
});
