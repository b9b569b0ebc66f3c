// Hosts that someone set up by hand. Each test of a host continues from the one before.
import { rmSync } from "node:fs";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { ask, standInVersions } from "../lab/index.js";
import { applyNow, applyTo, driftOn, refusalOf, targetNamed } from "../support/direct.js";
import { apiKey, exits, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";
import { ConnectionPool } from "../../src/ssh/pool.js";

const fleet = useFleet({ hosts: 2 });
const patiently = { timeout: 90_000, interval: 500 };
const units = "~/.config/systemd/user";
afterAll(() => void vi.unstubAllEnvs());

const install = (version) => `
  loginctl enable-linger
  uv venv -q ~/venv && uv pip install -q -p ~/venv 'hermes-agent[messaging]==${version}'
  mkdir -p ~/.local/bin ~/.hermes ${units} && ln -s ~/venv/bin/hermes ~/.local/bin/hermes
  echo API_SERVER_KEY=${apiKey} >~/.hermes/.env`;
const gatewaysOn = async (host) => (await read(host, "pgrep -af '[g]ateway run' || true")).split("\n").filter(Boolean);
const stateOf = (host, folder = "~/.hermes") =>
  read(host, `[ ! -f ${folder}/gateway.pid ] || cat ${folder}/gateway_state.json || true`);
const untilServing = (host, folder?) => expect.poll(() => stateOf(host, folder), patiently).toContain(':"running"');
const rivalsOn = async (host) =>
  (await driftOn(fleet.project, host)).changes.flatMap(({ kind, item }) => (kind === "rival" ? item : []));

test("a host that real `hermes gateway install` set up is scanned and adopted, and keeps its conversation", async () => {
  const { project, model } = fleet;
  const [host] = fleet.hosts;
  await read(
    host,
    `set -e
    ${install("0.19.0")}
    echo 'model: { provider: custom, default: mock, base_url: "${model.url}" }' >~/.hermes/config.yaml
    echo 'gateway: { multiplex_profiles: true }' >>~/.hermes/config.yaml
    mkdir -p ~/.hermes/profiles/coder && echo 'agent: { max_turns: 7 }' >~/.hermes/profiles/coder/config.yaml
    ~/venv/bin/hermes gateway install </dev/null
    sed 's|/.hermes"|/.hermes/profiles/coder"|; s|gateway run|--profile coder &|' ${units}/hermes-gateway.service \\
      >${units}/hermes-gateway-coder.service
    systemctl --user enable --now hermes-gateway-coder`,
  );
  await untilServing(host);
  await untilServing(host, "~/.hermes/profiles/coder");
  const say = (text) => ask(host, { key: apiKey, text, session: "one" });
  await say("remember the lighthouse");

  const inventory = structuredClone(project.inventory);
  onTestFinished(() => project.declare(inventory));
  project.declare({ sshConfig: inventory.sshConfig });
  const { stdout } = await exits(0, project.fleet("scan", "h1"));
  expect(stdout).not.toContain(apiKey);
  expect(stdout).toContain("H1_API_SERVER_KEY: API_SERVER_KEY in /home/agent/.hermes/.env");
  expect(await read(host, "ls -A")).not.toContain(".hermes-fleet");
  project.write("inventory/h1.yaml", stdout);
  await exits(0, project.fleet("check"));
  rmSync(`${project.root}/inventory/h1.yaml`);
  const { h1 } = parse(stdout).hosts;
  expect(h1).toMatchObject({ adopt: true, hermes: { version: "0.19.0", method: "pypi" }, profiles: { coder: {} } });

  vi.stubEnv("H1_API_SERVER_KEY", apiKey);
  project.inventory.hosts = { h1: { ...h1, adopt: false } };
  expect(await refusalOf(project, host)).toMatch(/hermes-gateway\.service[^]*adopt: true[^]*profile coder/);
  project.inventory.hosts = { h1 };
  await applyTo(project, host);

  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
  expect(await gatewaysOn(host)).toEqual([expect.stringContaining(".hermes-fleet")]);
  expect(JSON.parse(await stateOf(host)).served_profiles).toContain("coder");
  expect(await read(host, `find ${units} -name 'hermes-gateway*'`)).toBe("");
  expect(await read(host, "cat ~/.hermes-fleet/saved/hermes-gateway.service.*")).toContain("gateway run");
  expect(await read(host, "find ~/.hermes-fleet/backups -type f")).not.toBe("");
  await say("what was it?");
  expect(JSON.stringify(model.requests.filter((one) => JSON.stringify(one).includes("what was it?")))).toContain(
    "remember the lighthouse",
  );
  await host.powerOff({ hard: true });
});

function declare(changes) {
  fleet.project.inventory.hosts = { h2: { ssh: "h2", adopt: true, gateway: { healthyWithin: "40s" }, ...changes } };
}
const crashing = { hermes: { version: standInVersions.crashing } };

test("scan refuses a broken config and rival installs, naming the cause", async () => {
  const [, host] = fleet.hosts;
  await read(host, `set -e\n${install(tinyHermes.version)}\necho 'model: [' >~/.hermes/config.yaml`);
  fleet.project.declare();
  expect((await exits(1, fleet.project.fleet("scan", "h2"))).stderr).toMatch(/config\.yaml is broken at line/);

  await read(host, ": >~/.hermes/config.yaml; git clone -q /opt/mirror/hermes-agent.git ~/.hermes/hermes-agent");
  expect((await exits(1, fleet.project.fleet("scan", "h2"))).stderr).toMatch(/several installs[^]*from PyPI/);
  const { json } = await exits(0, fleet.project.json("scan", "h2", "--install", "~/.hermes/hermes-agent"));
  const commit = await read(host, "git -C ~/.hermes/hermes-agent rev-parse HEAD; rm -rf ~/.hermes/hermes-agent");
  expect(json.entry.hermes).toMatchObject({ method: "installer", commit });
  expect(json.entry.adopt).toBeUndefined();
});

test("a unit that starts the gateway through a script is refused by name, and left running", async () => {
  const [, host] = fleet.hosts;
  await read(host, "systemd-run --user --quiet --unit=my-bot ~/venv/bin/hermes gateway run");
  await untilServing(host);
  const run = await runOf(host, "my-bot");
  declare({});
  expect(await refusalOf(fleet.project, host)).toContain("cannot tell what else my-bot.service does");
  expect(await runOf(host, "my-bot")).toBe(run);
  await read(host, "systemctl --user stop my-bot");
});

test("an unsupervised gateway comes back with its environment when ours fails", async () => {
  const [, host] = fleet.hosts;
  await read(host, "MARK='a b' setsid -f ~/venv/bin/hermes gateway run </dev/null >/dev/null 2>&1");
  await untilServing(host);
  const before = await gatewaysOn(host);
  declare(crashing);
  expect(await refusalOf(fleet.project, host)).toContain("the previous gateway serves again");
  const after = await gatewaysOn(host);
  expect(after).toEqual([expect.stringContaining("/home/agent/venv/bin/hermes")]);
  expect(after).not.toEqual(before);
  const pid = Number.parseInt(after[0]);
  expect(await rivalsOn(host)).toEqual([`process ${pid}`]);
  expect(await read(host, `tr '\\0' '\\n' </proc/${pid}/environ; kill ${pid}`)).toContain("MARK=a b");
});

test("a user's own unit and a system unit serve again when the controller is lost, and are then retired", async () => {
  const [, host] = fleet.hosts;
  const unit = (words, more = "") =>
    `printf '[Service]\\nExecStart=/home/agent/venv/bin/hermes ${words}\\n${more}[Install]\\nWantedBy=default.target\\n'`;
  await read(
    host,
    `mkdir -p ~/.hermes/profiles/coder && ${unit("-p coder gateway run")} >${units}/coder.service
    systemctl --user enable --now coder`,
  );
  await exits(
    0,
    host.root(`${unit("gateway run", "User=agent\\n")} >/etc/systemd/system/hermes-gateway.service
    systemctl enable --now hermes-gateway`),
  );
  const bothServe = async () => {
    await untilServing(host);
    await untilServing(host, "~/.hermes/profiles/coder");
  };
  await bothServe();
  const profiles = { coder: { standalone: true } };
  declare({ profiles });
  expect(await refusalOf(fleet.project, host)).toMatch(/hermes-gateway.service needs root[^]*set admin/);

  declare({ profiles, admin: "ops@h2" });
  const pool = new ConnectionPool();
  const progress = (doing) => doing === "waiting for the gateway to serve" && void pool.close();
  await expect(applyNow(targetNamed(fleet.project, "h2"), { pool, progress })).rejects.toThrow();
  const theirs = expect.stringContaining("/home/agent/venv/bin/hermes");
  await expect.poll(() => gatewaysOn(host), patiently).toEqual([theirs, theirs]);
  await bothServe();
  expect(await read(host, "systemctl --user is-enabled coder")).toBe("enabled");

  await applyTo(fleet.project, host);
  expect(await driftOn(fleet.project, host)).toMatchObject({ status: "clean" });
  const ours = expect.stringContaining(".hermes-fleet");
  expect(await gatewaysOn(host)).toEqual([ours, ours]);
  expect(await read(host, `find ${units} /etc/systemd/system -name 'hermes-gateway*' -o -name coder.service`)).toBe("");
  expect(await read(host, "ls ~/.hermes-fleet/saved")).toMatch(/^coder\.service[^]*^hermes-gateway\.service/m);
});

test("a gateway in an undeclared profile is a rival of a multiplexing one, unless its config says standalone", async () => {
  const [, host] = fleet.hosts;
  const pids = {};
  for (const standalone of [true, false]) {
    pids[standalone] = await read(
      host,
      `mkdir ~/.hermes/profiles/is-${standalone} && cd ~/.hermes/profiles/is-${standalone}
      echo 'gateway: { standalone: ${standalone} }' >config.yaml
      sh -c 'sleep 300; :' gateway </dev/null >/dev/null 2>&1 &
      echo "{\\"pid\\": $!}" >gateway.pid && echo $!`,
    );
  }
  expect(await rivalsOn(host)).toEqual([]);
  declare({ profiles: { coder: {} } });
  const rivals = await rivalsOn(host);
  expect(rivals).toContain(`process ${pids.false}`);
  expect(rivals).not.toContain(`process ${pids.true}`);
});
