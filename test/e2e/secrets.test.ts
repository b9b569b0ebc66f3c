// Marker secrets from every source go through success, failure and a careless paste, and are then searched for.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { traceFlags, traceHost } from "../support/exec-trace.js";
import { apiKey, exits, gatewayUnit, read, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

// Plain words, so that only knowing them, not their shape, can hide them.
const markers = { env: apiKey, file: "marker of a file", command: "markerofacommand", pulumi: "markerofconfig" };
const fleet = useFleet({ env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
let hostTrace;

const controllerTrace = () => join(fleet.lab.dir, "controller.trace");
const traced = (...command) =>
  fleet.project.start("strace", ["--seccomp-bpf", ...traceFlags(controllerTrace()), ...command]).finished;
const pulumi = (...args) => traced("pulumi", ...args, "--non-interactive", "--diff");
const cli = (...args) => traced(join(checkout, "bin/hermes-fleet.js"), ...args);

/** The places where any of these can be read. */
async function leaksOf(texts) {
  const places = {
    output: fleet.project.transcript,
    state: fleet.project.state(),
    records: await read(fleet.hosts[0], "cat ~/.hermes-fleet/receipts.jsonl ~/.hermes-fleet/manifests/*"),
    "controller arguments": readFileSync(controllerTrace(), "utf8"),
    "host arguments": hostTrace.read(),
  };
  return Object.keys(places).filter((place) => texts.some((text) => places[place].includes(text)));
}

beforeAll(async () => {
  const { project, hosts, lab } = fleet;
  project.write("secrets/file", `${markers.file}\r\n`);
  project.write("secrets/command", markers.command);
  Object.assign(project.inventory.hosts.h1, {
    env: { FROM_FILE: { secret: { file: "secrets/file" } }, FROM_CONFIG: { secret: { pulumi: "stored" } }, PLAIN: "1" },
    config: { model: { api_key: { secret: { command: "cat secrets/command" } } } },
  });
  project.declare();
  await exits(0, project.fleet("env"));
  await exits(0, project.pulumi("config", "set", "--secret", "stored", markers.pulumi));
  hostTrace = await traceHost(hosts[0], join(lab.dir, "host.trace"));
});

afterAll(() => hostTrace?.stop());

test("secrets from every source reach the host", async () => {
  await exits(0, pulumi("up", "--yes"));
  const files = await read(fleet.hosts[0], "cat ~/.hermes/.env ~/.hermes/config.yaml");
  for (const marker of Object.values(markers)) expect(files).toContain(marker);
  expect(await leaksOf(Object.values(markers))).toEqual([]);
});

test("they stay hidden when someone pastes them into our keys and files", async () => {
  await read(
    fleet.hosts[0],
    `echo 'PLAIN=${markers.pulumi}' >>~/.hermes/.env
     echo '# ${markers.file}' >>~/.local/bin/hermes
     echo '# ${markers.command} ${markers.env}' >>~/.config/systemd/user/${gatewayUnit}`,
  );
  expect((await exits(2, cli("drift"))).stdout).toContain("[redacted]");
  await exits(0, pulumi("refresh", "--yes", "--skip-preview"));
  await exits(0, cli("preview", "--json"));
  expect(await leaksOf(Object.values(markers))).toEqual([]);
});

test("they stay hidden when a failing gateway prints them", async () => {
  const { project } = fleet;
  // The report has only the last 20 lines, so this prints few, and only once. The pause puts them in an earlier second
  // than the gateway's own start.
  const ExecStartPre = "/bin/sh -c 'grep -hi -e key -e FROM_ .env config.yaml; sleep 1'";
  Object.assign(project.inventory.hosts.h1, {
    hermes: { version: standInVersions.crashing },
    gateway: { systemd: { Service: { ExecStartPre, RestartSec: 300 } } },
  });
  project.declare();
  const { stdout } = await exits(1, cli("up", "--yes"));
  expect(stdout).toMatch(/FROM_FILE=.*\[redacted\][^]*api_key: .*\[redacted\][^]*Traceback[^]*rolled back/);
  expect(await leaksOf(Object.values(markers))).toEqual([]);
});

test("the search finds a marker that really is in each of those places", async () => {
  const { project } = fleet;
  const leaked = "LEAKED_ON_PURPOSE";
  expect(await leaksOf([leaked])).toEqual([]);
  project.inventory.hosts.h1 = {
    ssh: "h1",
    env: { [leaked]: { secret: { command: ["echo", leaked.toLowerCase(), leaked] } } },
    gateway: { systemd: { Service: { ExecStartPre: `/bin/true ${leaked}` } } },
  };
  project.declare();
  await exits(0, pulumi("up", "--yes", "--skip-preview"));
  expect(await leaksOf([leaked])).toEqual(["output", "state", "records", "controller arguments", "host arguments"]);
});

test("a secret from Pulumi config is refused under an empty passphrase", async () => {
  const { project } = fleet;
  project.env.PULUMI_CONFIG_PASSPHRASE = "";
  project.write("stacks/Pulumi.open.yaml", "config:\n  hermes-fleet:hosts: [h1]\n");
  project.inventory.hosts.h1.env = { FROM_CONFIG: { secret: { pulumi: "stored" } } };
  project.declare();
  await exits(0, project.fleet("env"));
  await exits(0, project.pulumi("config", "set", "--secret", "stored", "weakly kept"));
  expect((await exits(1, project.fleet("up", "--yes", "--stack", "open"))).stdout).toContain("the passphrase is empty");
  expect(await read(fleet.hosts[0], "cat ~/.hermes/.env")).not.toContain("weakly kept");
});
