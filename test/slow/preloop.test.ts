// Preloop's life on a host, against a stand-in for its server. preloop-real.test.ts has the real one.
import { mkdtempSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { fleetTag } from "../../components/preloop/host/account.js";
import { giveWheels, tokenOn } from "../lab/preloop/index.js";
import { buildWheels, startStandIn, versions } from "../lab/stand-ins/preloop/index.js";
import { applyTo, driftOn, refusalOf, roundTripsOfDrift, statusNow, targetNamed } from "../support/direct.js";
import { apiKey, exits, gatewayUnit, read, runOf, useFleet } from "../support/fleet.js";
import { commitBase, interruptionsOf } from "../support/restarts.js";

const fleet = useFleet({ hermes: { version: versions.hermes, method: "pypi" } });
let preloop, project, host, spec;

beforeAll(async () => {
  ({ project } = fleet);
  [host] = fleet.hosts;
  preloop = await startStandIn({ address: fleet.lab.controllerAddress });
  project.write("preloop-key", preloop.key);
  project.write("api-key", apiKey);
  const { defaults, hosts } = project.inventory;
  defaults.env.API_SERVER_KEY = { secret: { file: `${project.root}/api-key` } };
  defaults.hermes.installEnv = await giveWheels(host, buildWheels(mkdtempSync(`${fleet.lab.dir}/wheels-`)));
  spec = hosts.h1;
  project.write("fleet-id", "ours");
  await applyTo(project, host);
  await read(host, "cd ~/.hermes && echo remembered >MEMORY.md && echo 'plugins: {enabled: [mine]}' >>config.yaml");
});
afterEach(() => void (preloop.fail = () => undefined));
afterAll(() => preloop?.close());

const governed = () => ({ url: preloop.url, token: { secret: { file: `${project.root}/preloop-key` } } });
const config = () => read(host, "cat ~/.hermes/config.yaml");
const finding = async () => (await statusNow(targetNamed(project, "h1"))).findings.find((f) => f.topic === "preloop");
const expectOnlyLiveToken = async () => expect(preloop.liveTokens()).toEqual([await tokenOn(host)]);

test("a run that is rolled back revokes the token that it minted", async () => {
  const before = await config();
  spec.preloop = { ...governed(), pluginVersion: versions.brokenPlugin };
  expect(await refusalOf(project, host)).toMatch(/plugin did not load.*a_missing_module[^]*rolled back/);
  expect(preloop.credentials()).toMatchObject([{ status: "revoked" }]);
  expect(await config()).toBe(before);
});

test("an agent that has another fleet's token is left to that fleet", async () => {
  const [agent] = preloop.agents;
  preloop.addCredential(agent, `hermes-fleet-0${fleetTag("theirs")}`);
  onTestFinished(() => void agent.credentials.pop());
  spec.preloop = governed();
  expect(await refusalOf(project, host)).toMatch(/another fleet[^]*preloop.namespace/);
  expect(preloop.liveTokens()).toHaveLength(1);
});

test("it enrols an agent that is on a later page, and a rerun mints and restarts nothing", async () => {
  const [agent] = preloop.agents.splice(0);
  for (let index = 0; index < 150; index++) preloop.addAgent(`${agent.session_source_id}-${index}`);
  preloop.agents.push(agent);
  spec.preloop = { ...governed(), model: "team/mock" };
  await applyTo(project, host);
  await expectOnlyLiveToken();
  expect(agent.credentials).toHaveLength(2);
  expect(await config()).toContain(`base_url: "${preloop.url}/openai/v1"`);
  expect((await host.root(`grep -rlF ${preloop.key} /home/agent/.hermes*`)).stdout).toBe("");

  const run = await runOf(host);
  preloop.requests.length = 0;
  expect(await applyTo(project, host)).toMatchObject({ changes: [] });
  expect(preloop.requests.filter((request) => !request.startsWith("GET"))).toEqual([]);
  expect([await runOf(host), await roundTripsOfDrift(project, host)]).toEqual([run, 1]);
  expect(await finding()).toMatchObject({ level: "ok", text: expect.stringContaining("expires on") });
});

test("drift names each kind of damage and shows no token, and one apply repairs them all", async () => {
  const token = await tokenOn(host);
  await read(
    host,
    `cd ~/.hermes && sed -i 's/fail_open: false/fail_open: true/; s/Bearer agt_/Bearer xxx_/' config.yaml
    echo HERMES_SAFE_MODE=1 >>.env && rm plugins/preloop/plugin.yaml
    echo '# edited' >>~/.hermes-fleet/preloop/default/current/preloop_hermes_plugin/__init__.py`,
  );
  const drift = await driftOn(project, host);
  expect(drift.changes.map(({ item, key }) => key ?? item.split("/").at(-1))).toEqual([
    "HERMES_SAFE_MODE",
    "mcp_servers.preloop.headers.Authorization",
    "preloop.control.tool_approval.fail_open",
    "Preloop's plugin",
    "plugin.yaml",
  ]);
  expect(JSON.stringify(drift)).not.toContain(token.slice(4));
  expect(await finding()).toMatchObject({ level: "failing" });
  await applyTo(project, host);
  await expectOnlyLiveToken();
  expect(await read(host, "ls ~/.hermes-fleet/preloop/default | wc -l")).toBe("2");
});

test("diff and preview agree that another version of the plugin restarts the gateway", async () => {
  targetNamed(project, "h1");
  commitBase(project);
  spec.preloop.version = "9.9.9";
  const restart = { restarts: [gatewayUnit], stops: [] };
  expect(await interruptionsOf(project, "h1").finally(() => delete spec.preloop.version)).toEqual({
    diff: restart,
    preview: restart,
  });
});

test("a token is renewed before it expires, and no rollback brings the old one back", async () => {
  const old = await tokenOn(host);
  preloop.expireIn(20);
  expect(await finding()).toMatchObject({ level: "warning" });
  project.inventory.defaults.hermes.version = versions.nextHermes;
  await applyTo(project, host);
  expect(await tokenOn(host)).not.toBe(old);
  await exits(0, project.fleet("rollback", "--host", "h1"));
  await expectOnlyLiveToken();
  project.inventory.defaults.hermes.version = versions.hermes;
  await read(host, "rm ~/.hermes-fleet/hold.json");
});

test("a token whose controller died is revoked by the next run, and somebody else's is not", async () => {
  const agent = preloop.agents.at(-1);
  const [orphan, theirs] = ["hermes-fleet-0", "by hand"].map((name) => preloop.addCredential(agent, name));
  expect(await applyTo(project, host)).toMatchObject({ changes: [{ key: "unused tokens" }], restarts: [] });
  expect([orphan.status, theirs.status]).toEqual(["revoked", "active"]);
  agent.credentials.pop();
  await expectOnlyLiveToken();
});

test("a suspended agent stays suspended; a decommissioned one is enrolled again, with its old token dead", async () => {
  const agent = preloop.agents.at(-1);
  agent.lifecycle_state = "suspended";
  expect(await applyTo(project, host)).toMatchObject({ changes: [], notes: [expect.stringContaining("suspended")] });
  expect(await driftOn(project, host)).toMatchObject({ status: "drifted" });
  agent.lifecycle_state = "decommissioned";
  await applyTo(project, host);
  await expectOnlyLiveToken();
});

test("a server that fails leaves the gateway alone, and drift still reports what it saw", async () => {
  const [run, before] = [await runOf(host), await config()];
  preloop.fail = () => 500;
  const problem = expect.stringMatching(/^could not check preloop: .* answered 500/);
  expect(await driftOn(project, host)).toMatchObject({ status: "unchecked", problem });
  expect(await finding()).toMatchObject({ level: "unknown" });

  spec.preloop.approvals = { timeout: "10m" };
  expect(await driftOn(project, host)).toMatchObject({ status: "drifted", problem, changes: [{ declared: 600 }] });
  expect(await refusalOf(project, host)).toEqual(problem);
  delete spec.preloop.approvals;
  preloop.fail = () => undefined;
  spec.preloop.model = "team/other";
  expect(await refusalOf(project, host)).toMatch(/has no model team\/other[^]*team\/mock/);
  spec.preloop.model = "team/mock";
  expect([await runOf(host), await config()]).toEqual([run, before]);
});

test("a renamed host is refused until it says which agent it is, and then keeps that agent", async () => {
  project.inventory.hosts = { renamed: spec };
  const token = await tokenOn(host);
  expect(await refusalOf(project, { name: "renamed" })).toContain(`preloop.enrolledAs: ${host.name}`);
  spec.preloop.enrolledAs = host.name;
  await applyTo(project, { name: "renamed" });
  await expectOnlyLiveToken();
  expect(await tokenOn(host)).toBe(token);
});

test("dropping the key waits for the server, kills the token, and leaves the rest", async () => {
  const up = () => (project.declare(), project.fleet("up", "--yes"));
  await exits(0, up());
  const token = await tokenOn(host);
  delete spec.preloop;
  preloop.fail = () => 429;
  expect((await exits(1, up())).output).toMatch(/is not revoked.*answered 429/);
  expect(await tokenOn(host)).toBe(token);

  preloop.fail = () => undefined;
  await exits(0, up());
  expect(preloop.liveTokens()).toEqual([]);
  expect(preloop.agents.at(-1).lifecycle_state).toBe("decommissioned");
  expect(await config()).not.toMatch(/preloop|agt_/);
  expect(await config()).toMatch(new RegExp(`base_url: "${fleet.model.url}"[^]*mine`));
  const left = "cat ~/.hermes/MEMORY.md; find ~/.hermes ~/.hermes-fleet -name preloop -prune";
  expect(await read(host, left)).toBe("remembered");
  for (const secret of [preloop.key, token]) expect(project.transcript + project.state()).not.toContain(secret);
});

test("a rollback of the apply that enrolled it revokes the token", async () => {
  spec.preloop = governed();
  await applyTo(project, { name: "renamed" });
  await expectOnlyLiveToken();
  const { output } = await exits(0, project.fleet("rollback", "--host", "renamed"));
  expect(output).toContain("no longer gated");
  expect([preloop.liveTokens(), await tokenOn(host)]).toEqual([[], ""]);
});
