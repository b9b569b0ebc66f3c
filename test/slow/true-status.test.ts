// Each way in which an agent stops answering while its gateway still says `running`, on real Hermes of both generations.
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { idOf } from "../../components/profiles/host/job-store.js";
import { canaryFault, statusOf } from "../../src/operations/status/status.js";
import { isWell } from "../../src/report/status.js";
import { ask, startModel } from "../lab/index.js";
import { startTelegram } from "../lab/telegram.js";
import { applyTo, connected, statusNow, targetNamed } from "../support/direct.js";
import { apiKey, gatewayUnit, pinned, read, realHermes } from "../support/fleet.js";
import { useMacs } from "../support/mac.js";

const fleet = useMacs({ linux: 2, proveKeys: true });
const revoked = new Set<string>();
const bots = ["1001:default-marker-3c9e51b7a0d2", "1002:coder-marker-7f4a86e1c5b3"];
const privateWords = "the lighthouse keeper's diary";
const inTurn = { concurrent: false };
const patience = { timeout: 90_000, interval: 1000 };

const mcpServer = `#!/usr/bin/python3
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        hello = {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "lab", "version": "1"}}
        tools = {"tools": [{"name": "look", "description": "Looks.", "inputSchema": {"type": "object"}}]}
        result = {"initialize": hello, "tools/list": tools}.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)`;

let model, telegram;
beforeAll(async () => {
  const address = fleet.lab.controllerAddress;
  model = await startModel({ address, rejectKey: (key) => revoked.has(key) });
  telegram = await startTelegram({ address, tokens: bots });
});
afterAll(() => Promise.all([model?.close(), telegram?.close()]));

describe.concurrent.each([
  ["0.19.0", "h1"],
  ["0.22.2", "h2"],
])("on Hermes %s", (version, name) => {
  const host = () => fleet.hosts.find((one) => one.name === name);
  const spec = () => fleet.project.inventory.hosts[name];
  const onHost = (script: string) => read(host(), script);
  const apply = () => applyTo(fleet.project, host());
  const look = (work) => connected(targetNamed(fleet.project, name), work, { root: fleet.project.root });
  const keyOf = (label: string) => `${label}-${name}-marker-0123456789`;
  const say = (profile?: string) => ask(host(), { key: apiKey, text: privateWords, profile }).catch(() => "failed");
  const pid = `$(sed -n 's/^{"pid": *\\([0-9]*\\).*/\\1/p' ~/.hermes/gateway.pid)`;

  function secret(label: string, value = keyOf(label)) {
    fleet.project.write(`${name}-${label}`, value);
    return { secret: { file: `${name}-${label}` } };
  }

  async function status() {
    const found = await look(statusOf);
    expect(JSON.stringify(found)).not.toMatch(/lighthouse|marker/);
    const problems = found.findings.filter(({ level }) => level !== "ok");
    const healths = Object.fromEntries(found.agents.map(({ profile, health }) => [profile, health]));
    return { ...found, healths, problems: problems.map(({ topic, level, text }) => `${level} ${topic} ${text}`) };
  }
  const verdict = async () => {
    const { status: word, problems } = await status();
    return [word, ...problems];
  };
  const becomes = (found, wanted) => vi.waitFor(async () => expect(await found()).toEqual(wanted), patience);
  const becomesWell = () => becomes(verdict, ["serving"]);
  const restart = () => onHost(`systemctl --user restart ${gatewayUnit}`);

  test("a healthy host is serving, and each agent is described", inTurn, async () => {
    await onHost(`mkdir -p .local/bin; cat >mcp <<'END'\n${mcpServer}\nEND\nchmod +x mcp; cp mcp .local/bin/lab-mcp`);
    Object.assign(spec(), {
      hermes: version === "0.19.0" ? realHermes : { ...pinned(version, fleet), method: "installer" },
      config: { model: { base_url: model.url, api_key: secret("default") } },
      // The logs are then stamped in another zone than the login's.
      gateway: { environment: { TZ: "XYZ-5:30" } },
      mcpServers: { path: { command: "/home/agent/mcp" }, bare: { command: "lab-mcp" } },
      jobs: { digest: { schedule: "0 9 1 6 *", prompt: `Summarise ${privateWords}.` } },
      profiles: { coder: { config: { model: { default: "coder-model", api_key: secret("coder") } } } },
    });
    await apply();
    expect([await say(), await say("coder")]).toEqual(Array(2).fill(expect.stringContaining("heard")));
    expect(await status()).toMatchObject({
      status: "serving",
      problems: [],
      agents: [
        {
          profile: "default",
          health: "serving",
          model: "mock",
          api: "http://127.0.0.1:8642/v1",
          channels: [{ name: "api_server", state: "connected" }],
          jobs: [{ name: "digest", declared: true, state: "never-run" }],
          mcpServers: expect.arrayContaining(["path", "bare"].map((server) => ({ name: server, state: "ok" }))),
        },
        { profile: "coder", health: "serving", model: "coder-model", api: "http://127.0.0.1:8642/p/coder/v1" },
      ],
    });
  });

  test("a revoked key fails its own profile, whoever else answers, until an apply replaces it", inTurn, async () => {
    revoked.add(keyOf("coder"));
    await say("coder");
    await say();
    const asked = model.requests.filter(({ key }) => key === keyOf("coder")).length;
    expect(await status()).toMatchObject({
      status: "failing",
      healths: { default: "serving", coder: "failing" },
      problems: [
        expect.stringMatching(/^failing turn profile coder: its last turn failed \d+ s ago: .*key \(HTTP 401\)$/),
      ],
    });
    expect((await look(canaryFault)).problem).toContain("HTTP 401");
    expect(model.requests.filter(({ key }) => key === keyOf("coder"))).toHaveLength(asked);

    spec().profiles.coder.config.model.api_key = secret("renewed");
    await apply();
    expect(await verdict()).toEqual(["serving"]);
  });

  test(
    "--probe finds a key that was revoked while its agent was idle, and clears it once it works",
    inTurn,
    async () => {
      const probe = async () => await fleet.project.json("status", "--probe", "--host", name);
      revoked.add(keyOf("renewed"));
      expect(await verdict()).toEqual(["serving"]);
      const { code, hosts } = await probe();
      expect([code, hosts[name].agents]).toMatchObject([
        1,
        [{ health: "serving" }, { reasons: [expect.stringMatching(/test turn.*401/)] }],
      ]);
      expect(await verdict()).toEqual(["failing", expect.stringMatching(/^failing turn profile coder: its last turn/)]);
      revoked.delete(keyOf("renewed"));
      expect((await probe()).code).toBe(0);
      expect(await verdict()).toEqual(["serving"]);
    },
  );

  test("a bad key that was rolled back leaves no mark", inTurn, async () => {
    const good = spec().config.model.api_key;
    revoked.add(keyOf("mistyped"));
    spec().config.model.api_key = secret("mistyped");
    const outcome = await apply().catch((error) => error);
    spec().config.model.api_key = good;
    expect(outcome).toBeInstanceOf(Error);
    expect(await verdict()).toEqual(["serving"]);
  });

  test("a declared job that gets a 401 fails the host until it runs well", inTurn, async () => {
    const runJob = () => onHost(`TZ=XYZ-5:30 PATH=~/.local/bin:$PATH hermes cron run ${idOf("digest")}`);
    const job = async () => (await status()).agents[0].jobs[0].state;
    revoked.add(keyOf("default"));
    await runJob();
    await becomes(job, "failed");
    revoked.delete(keyOf("default"));
    await say();
    expect(await verdict()).toEqual([
      "failing",
      expect.stringMatching(/^failing job profile default: job digest failed .*HTTP 401/),
    ]);
    expect(await look(canaryFault)).toBeUndefined();
    await runJob();
    await becomesWell();
    expect(await job()).toBe("ok");
  });

  test(
    "an MCP server whose command is gone fails the host: a path at once, and a bare name at the next start",
    inTurn,
    async () => {
      await onHost("mv mcp mcp.away");
      expect(await verdict()).toEqual([
        "failing",
        expect.stringMatching(/^failing mcp .*path failed: its command \S+ does not exist/),
      ]);
      await onHost("mv mcp.away mcp; rm .local/bin/lab-mcp");
      await restart();
      await becomes(verdict, [
        "failing",
        expect.stringMatching(/^failing mcp profile default: MCP server bare failed/),
      ]);
      await onHost("cp mcp .local/bin/lab-mcp");
      await restart();
      await becomesWell();
    },
  );

  test("a frozen gateway is hung, and one that has only just woken is not", inTurn, async () => {
    const backdate = "touch -d '2 minutes ago' ~/.hermes/state/gateway.heartbeat ~/.hermes/gateway_state.json";
    await onHost(`kill -STOP ${pid}; ${backdate}`);
    const frozen = await status().finally(() => onHost(`kill -CONT ${pid}; ${backdate}`));
    expect(frozen).toMatchObject({
      status: "hung",
      gateways: [{ reason: "no heartbeat for 2 min" }],
      healths: { default: "failing", coder: "failing" },
      problems: [expect.stringMatching(/^failing heartbeat/)],
    });
    expect(await verdict()).toEqual(["serving"]);
  });

  test("a gateway that dies as soon as it answers fails every run, and a restart on purpose none", inTurn, async () => {
    const seen = [];
    for (let deaths = 0; deaths < 2; deaths++) {
      await onHost(`kill -KILL ${pid}`);
      await becomes(async () => seen.push(await status()) && say(), expect.stringContaining("heard"));
    }
    seen.push(await status());
    expect(seen.filter(isWell)).toEqual([]);
    expect(seen.at(-1)).toMatchObject({
      status: "crash-looping",
      gateways: [{ reason: expect.stringContaining("restarted 2 times") }],
      problems: [expect.stringMatching(/^failing restarts/)],
    });

    await restart();
    await becomesWell();
    // Hermes exits to be restarted on this signal, as it does on /restart in a chat.
    const { gateways } = await status();
    await onHost(`kill -USR1 ${pid}`);
    await becomes(async () => [undefined, gateways[0].pid].includes((await status()).gateways[0].pid), false);
    await becomes(say, expect.stringContaining("heard"));
    expect(await verdict()).toEqual(["serving"]);
  });

  test.runIf(version === "0.19.0")("of two bots of one kind on a shared gateway, it cannot tell", inTurn, async () => {
    fleet.project.inventory.policy = { "hidden-channel": "warn" };
    for (const [index, agent] of [spec(), spec().profiles.coder].entries()) {
      Object.assign(agent.config, telegram.config);
      agent.env = { ...telegram.env, TELEGRAM_BOT_TOKEN: secret(`bot${index}`, bots[index]) };
    }
    await apply();
    await onHost("sed -i 's/1002:coder/1003:coder/' ~/.hermes/profiles/coder/.env");
    await restart();
    await becomes(async () => (await status()).healths, { default: "unknown", coder: "unknown" });
    const { problems, agents } = await status();
    expect(problems).toEqual(
      Array(2).fill(expect.stringMatching(/^unknown channel .*telegram bots of default and coder/)),
    );
    expect(agents[1].channels).toEqual([{ name: "telegram", state: "unknown" }]);
  });
});

test.concurrent("a Mac's own tools read the log, the heartbeat and the restarts", async () => {
  const [mac] = fleet.macs;
  fleet.project.inventory.hosts[mac.name].rollout = { proveKeys: false };
  await applyTo(fleet.project, mac);
  const after = async (script: string) => {
    await read(mac, `cd ~/.hermes; pid=$(sed -n 's/^{"pid": *\\([0-9]*\\).*/\\1/p' gateway.pid); ${script}`);
    const { status, findings } = await statusNow(targetNamed(fleet.project, mac.name));
    return [status, ...findings.filter(({ level }) => level === "failing").map(({ topic }) => topic)];
  };
  const log = (line: string) => `echo "$(date -v+1M '+%Y-%m-%d %H:%M:%S'),000 ${line}" >>logs/agent.log`;
  const refusal = "ERROR [s] agent.conversation_loop: Non-retryable client error: Error code: 401";

  expect(await after(":")).toEqual(["serving"]);
  expect(await after(`${log("INFO gateway.run: Starting")}; ${log(refusal)}`)).toEqual(["failing", "turn"]);
  expect(await after("rm logs/agent.log; kill -STOP $pid; touch -t 202001010000 state/gateway.heartbeat")).toEqual([
    "hung",
    "heartbeat",
  ]);
  await after("kill -KILL $pid");
  await vi.waitFor(async () => expect(await after(":")).toEqual(["starting", "restarts"]), patience);
});
