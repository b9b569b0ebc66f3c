// The product on the Mac that HERMES_FLEET_TEST_MAC names, or else on a simulated one, with a tiny mock of Hermes.
// Every script gets a throw-away home folder, so a Hermes that the account has is never touched.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { targetIn } from "../../components/declare.js";
import { loadInventory } from "../../src/inventory/load.js";
import { Host } from "../../src/converge/host.js";
import { apply } from "../../src/operations/apply.js";
import { auditOf } from "../../src/operations/audit/audit.js";
import { driftOf } from "../../src/operations/drift.js";
import { statusOf } from "../../src/operations/status/status.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { openContractMac, writePlist } from "../lab/mac/contract.js";
import { checkout, Project } from "../support/project.js";

const mac = await openContractMac({});
const [user, uid, isArm] = (await mac.says("id -un; id -u; sysctl -n hw.optional.arm64")).split("\n");
const home = mac.scratch;
const app = `${home}/.hermes-fleet/apps/Hermes Gateway.app`;
const patience = { timeout: 90_000, interval: 1000 };
const project = new Project();
const spec = {
  ...{ ssh: mac.login.ssh, user, home, platform: isArm === "1" ? "darwin-arm64" : "darwin-x64" },
  hermes: { version: "0.19.900", method: "pypi" },
  config: { model: { provider: "custom", default: "mock", base_url: "http://127.0.0.1:9/v1" } },
  rollout: { proveKeys: false },
};

function onMac(work) {
  project.declare({ sshConfig: mac.login.sshConfig, hosts: { mac: spec } });
  const inventory = loadInventory(project.root);
  return ConnectionPool.use((open) => {
    const connect = async (route) => {
      const connection = await open(route);
      const inHome = (method) => (script, options) => connection[method](`export HOME=${home}; cd\n${script}`, options);
      return { run: inHome("run"), open: inHome("open"), close: () => connection.close() };
    };
    return work(targetIn(inventory, inventory.hosts[0]), { root: project.root, connect });
  });
}

const owner = { token: "product-test", name: "mac", stack: "test" };
const up = (leaving = false) => onMac(async (...args) => apply(await Host.connect(...args), { owner, leaving }));
const status = () => onMac(statusOf);
const gatewayPid = () => mac.says(`sed -n 's/^{"pid": *\\([0-9]*\\).*/\\1/p' .hermes/gateway.pid`);
const ourJobs = () => mac.says(`launchctl print gui/${uid} | grep -F ai.hermes.fleet | grep -vF '=>'`);
let isOurs = false;

beforeAll(async () => {
  expect((await mac.run(`launchctl print gui/${uid}`)).code, "the account must be logged in at the desktop").toBe(0);
  expect(await ourJobs(), "this account is in a fleet, whose jobs have the labels that this test uses").toBe("");
  isOurs = true;
  await mac.run(`mkdir -p .config/uv .config/pip
    printf 'no-index = true\\nfind-links = ["${home}"]\\n' >.config/uv/uv.toml
    printf '[global]\\nno-index = true\\nfind-links = ${home}\\n' >.config/pip/pip.conf`);
  execFileSync("python3", [`${checkout}test/lab/stand-ins/tiny-hermes/build.py`, project.root]);
  for (const name of readdirSync(project.root).filter((one) => one.endsWith(".whl"))) {
    await mac.run(`echo ${readFileSync(`${project.root}/${name}`, "base64")} | base64 --decode >${name}`);
  }
});

afterAll(async () => {
  const jobs = ["ai.hermes.fleet.gateway", "test.hermes-fleet.network"].map(
    (label) => `launchctl bootout gui/${uid}/${label}`,
  );
  const keychain = `HOME=${home} security delete-keychain ${home}/Library/Keychains/hermes-fleet.keychain-db`;
  if (isOurs) await mac.run([...jobs, keychain].join("\n"));
  project.remove();
  await mac.close();
});

test("an apply starts the gateway, and a second changes nothing", async () => {
  await up();
  expect((await status()).status).toBe("serving");
  expect((await up()).changes).toEqual([]);
});

test("a gateway that crashes is started again", async () => {
  const crashed = await gatewayPid();
  await mac.run(`kill -KILL ${crashed}`);
  await expect.poll(gatewayPid, patience).not.toBeOneOf(["", crashed]);
});

test("a release that cannot start is rolled back", async () => {
  spec.hermes.version = "0.19.901";
  await expect(up().finally(() => (spec.hermes.version = "0.19.900"))).rejects.toThrow(
    "the previous gateway serves again",
  );
  expect((await onMac(driftOf)).changes).toEqual([]);
});

test("the sandbox is enforced", async () => {
  Object.assign(spec, { sandbox: "guarded" });
  await up();
  expect(JSON.stringify(await onMac(auditOf))).toContain("sandbox guarded, in force");
});

test("a gateway that declares grants runs under a signed app, whose identity outlasts an update", async () => {
  Object.assign(spec, { signing: true, grants: { gateway: ["fullDiskAccess"] } });
  await up();
  const requirement = () => mac.says(`codesign -d -r- '${app}' 2>/dev/null`);
  const before = await requirement();
  expect(before).toMatch(/identifier "ai\.hermes\.fleet\.GatewayApp" and certificate \w+ = H"/);
  expect(await mac.says(`launchctl print gui/${uid}/ai.hermes.fleet.gateway`)).toContain(`program = ${app}/`);
  spec.hermes.version = "0.19.902";
  await up();
  expect([await requirement(), (await status()).status]).toEqual([before, "serving"]);
});

test("a program under that app reaches the controller over the network", async () => {
  const server = createServer((_request, response) => response.end("reached"));
  // The address by which the Mac knows this machine.
  const [address] = (await mac.says('echo "$SSH_CONNECTION"')).split(" ");
  await once(server.listen(0, address), "listening");
  onTestFinished(() => void server.close());
  const url = `http://${address.includes(":") ? `[${address}]` : address}:${server.address().port}`;
  const plist = writePlist("network.plist", {
    Label: "test.hermes-fleet.network",
    ProgramArguments: [`${app}/Contents/MacOS/applet`],
    EnvironmentVariables: { HERMES_FLEET_LAUNCHER: "fetch" },
  });
  await mac.run(`${plist}printf '#!/bin/sh\\ncurl -gsS %s >${home}/answer 2>&1\\n' '${url}' >.hermes-fleet/jobs/fetch
    chmod 700 .hermes-fleet/jobs/fetch; launchctl bootstrap gui/${uid} ${home}/network.plist`);
  const answer = () => mac.says(`cat answer; launchctl kickstart gui/${uid}/test.hermes-fleet.network`);
  const message = "if macOS asks whether Hermes Gateway may use the local network, allow it";
  await expect.poll(answer, { ...patience, message }).toBe("reached");
});

test("a removal leaves no job and no release, and keeps the agent's data", async () => {
  await mac.run("echo kept >.hermes/MEMORY.md");
  await up(true);
  expect(await ourJobs()).toBe("");
  expect(await mac.says("ls .hermes-fleet/releases .hermes-fleet/apps Library/LaunchAgents 2>/dev/null")).not.toMatch(
    /0\.19|\.app|plist/,
  );
  expect(await mac.says("cat .hermes/MEMORY.md")).toBe("kept");
});
