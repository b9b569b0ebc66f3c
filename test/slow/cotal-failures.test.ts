// Cotal's unhappy paths, and how it meets the rest. The CLI is a stand-in; the last seat runs real Hermes.
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { prepareCotal, scout, startMesh, stopMesh } from "../support/cotal.js";
import { exits, read, runOf, useFleet } from "../support/fleet.js";
import { applyNow, differences, statusNow } from "../support/direct.js";

const fleet = useFleet({ env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
const [reviewerUnit, scoutUnit] = ["hermes-fleet-cotal-reviewer.service", "hermes-fleet-cotal-scout.service"];
let host, spec, server, seed, registry, target;

beforeAll(async () => {
  [host] = fleet.hosts;
  ({ spec, server, seed, registry, target } = await prepareCotal(fleet, host));
});
afterAll(() => registry?.close());

const runs = () => Promise.all([runOf(host, reviewerUnit), runOf(host, scoutUnit)]);
const refusal = () => applyNow(target()).then(JSON.stringify, ({ message }) => message);

test("a host without Node, a release that needs a newer one, a wrong seed and a mesh that is down change nothing", async () => {
  const { cotal, profiles } = spec;
  Object.assign(spec, { cotal: undefined, profiles: { scout: { standalone: true } } });
  await applyNow(target());
  const gateway = await runOf(host, "hermes-fleet-gateway-scout.service");
  Object.assign(spec, { cotal, profiles });

  await read(host, "mv ~/.local/bin/node ~/node");
  expect(await refusal()).toContain("Cotal needs node, which the host lacks");
  await read(host, "mv ~/node ~/.local/bin/node");
  cotal.version = "9.0.0";
  expect(await refusal()).toContain("EBADENGINE");
  cotal.version = "0.184.0";

  const { auth } = cotal.mesh;
  fleet.project.write("wrong.json", '{"account":{"signingSeed":"SA-wrong-seed-marker-0123"}}');
  cotal.mesh.auth = { account: { secret: { file: `${fleet.project.root}/wrong.json` } } };
  expect(await refusal()).toMatch(/could not join mesh acme at .* rejects (?!SA-wrong).*PERMISSION_DENIED/);
  await stopMesh(host);
  expect(await refusal()).toMatch(/no broker is running .*TARGET_UNAVAILABLE/);
  expect(await runOf(host, "hermes-fleet-gateway-scout.service")).toBe(gateway);
  expect((await host.run("grep -rl wrong-seed ~/.hermes-fleet ~/.cotal")).stdout).toBe("");
  cotal.mesh.auth = auth;
  await startMesh(host, server);
});

test("the preview warns of the seed, and the seat takes over from our gateway", async () => {
  fleet.project.declare();
  const { output } = await exits(0, fleet.project.fleet("preview"));
  expect(output).toContain("receives the signing seed of mesh acme");
  expect(output).not.toContain(seed);
  await applyNow(target());
  expect(await runOf(host, "hermes-fleet-gateway-scout.service")).toBe("");
  expect(await runs()).not.toContain("");
});

test("a seat that cannot start is rolled back, with the version and the record of the mesh", async () => {
  const record = await read(host, "cat ~/.cotal/meshes/*");
  const before = structuredClone(spec.cotal);
  Object.assign(spec.cotal, { version: "0.185.0", mesh: { ...before.mesh, allowUnencryptedOverlay: true } });
  spec.cotal.seats.reviewer.env.PYTHONHOME = "/nowhere";
  expect(await refusal()).toMatch(/seat reviewer is crash-looping.*rolled back/s);
  expect(await read(host, "cat ~/.cotal/meshes/*")).toBe(record);
  expect(await read(host, "~/.local/bin/cotal version --json")).toContain("0.184.0");
  spec.cotal = before;
  await expect.poll(() => differences(target()), { timeout: 60_000 }).toEqual([]);
});

test("logs, stop, start and parking reach the seats", async () => {
  expect((await exits(0, fleet.project.fleet("logs"))).output).toMatch(/reviewer.*hermes-fleet-cotal-reviewer/);
  await exits(0, fleet.project.fleet("stop", "--profile", "scout"));
  expect((await applyNow(target())).held).toContain("stopped");
  expect(await runs()).toEqual([expect.stringMatching(/./), ""]);
  await exits(0, fleet.project.fleet("stop"));
  expect(await runs()).toEqual(["", ""]);
  await exits(0, fleet.project.fleet("start"));
  expect(await runs()).not.toContain("");

  spec.profiles.scout.parked = true;
  await applyNow(target());
  expect(await runs()).toEqual([expect.stringMatching(/./), ""]);
  await stopMesh(host);
  spec.parked = true;
  await applyNow(target());
  expect(await runs()).toEqual(["", ""]);
});

test("on a mesh that the account runs, real Hermes serves the default profile as a seat, also after a reboot", async () => {
  const up = ["~/.local/bin/cotal", "up", "--foreground", "--space", "own", "--root", "/home/agent/mesh"];
  Object.assign(spec, {
    parked: false,
    // The Hermes that Cotal fetches lacks the API server's packages.
    env: { API_SERVER_KEY: null },
    services: { mesh: { command: up } },
    cotal: { version: "0.186.0", mesh: { space: "own", root: "~/mesh" }, seats: { main: { profile: "default" } } },
  });
  await applyNow(target());
  expect(await runOf(host)).toBe("");
  expect(await read(host, `ls -A ~/.cotal/meshes ${scout.replace("scout", ".off/scout")}`)).not.toMatch(
    /61636d65|cotal-tools/,
  );
  await host.reboot();
  await expect
    .poll(async () => (await statusNow(target())).status, { timeout: 120_000, interval: 2000 })
    .toBe("serving");
  expect(await read(host, "cat ~/.hermes/logs/gateway.log")).toContain("cotal connected");
  expect(await differences(target())).toEqual([]);
  await applyNow(target(), { leaving: true });
  expect(await read(host, "ls ~/mesh/.cotal/auth")).toContain("account.");
});

test("the Cotal component stands alone, and keeps the seed out of Pulumi's state", async () => {
  const { project, lab } = fleet;
  const account = await startMesh(host, server);
  await exits(0, project.fleet("env"));
  rmSync(`${project.root}/inventory`, { recursive: true });
  project.env.ACCOUNT = account;
  const up = (program) => {
    const imports = 'import * as pulumi from "@pulumi/pulumi"; import { Cotal } from "hermes-fleet";';
    project.write("stacks/index.js", `${imports}\n${program}`);
    return exits(0, project.pulumi("up", "--yes", "--skip-preview"));
  };
  await up(`new Cotal("box", {
    ssh: "agent@h1", platform: "linux-x64", sshConfig: "${lab.sshConfig}", version: "0.184.0",
    mesh: { space: "acme", server: "${server}", auth: { account: pulumi.secret(process.env.ACCOUNT) } },
    seats: { reviewer: { model: "mock" }, scout: { profile: "scout" } },
  });`);
  expect(await runs()).not.toContain("");
  expect(project.state()).not.toContain(seed);
  await up("");
  expect(await runs()).toEqual(["", ""]);
  expect((await host.run(`grep -rlF ${seed} ~/.hermes-fleet`)).stdout).toBe("");
});
