// Hermes in a container on Linux, on Debian's Docker engine and registry.
import { expect, test } from "vitest";
import { output, standInVersions } from "../lab/index.js";
import {
  applyNow,
  applyTo,
  differences,
  driftOn,
  refusalOf,
  roundTripsOfDrift,
  statusNow,
  targetNamed,
} from "../support/direct.js";
import {
  breakRegistry,
  containersOn,
  imageOf,
  inDocker,
  mendRegistry,
  pulledOn,
  startDocker,
} from "../support/docker.js";
import { apiKey, exits, gatewayUnit, read, tinyHermes, useFleet } from "../support/fleet.js";

const { healthy, crashing, newerSchema } = standInVersions;
const versions = [healthy, crashing, newerSchema];
const fleet = useFleet({ hermes: inDocker(healthy), docker: true });
const patience = { timeout: 60_000, interval: 300 };
const home = "/home/agent/.hermes";

const declare = (keys) => Object.assign(fleet.project.inventory.defaults, keys);
const target = () => targetNamed(fleet.project, "h1");
const onHost = (script) => read(fleet.hosts[0], script);
const asRoot = (script) => output(fleet.hosts[0].root(script));
const state = async () => (await statusNow(target())).status;
const memory = () => onHost("cat .hermes/memories/MEMORY.md");

test("a host with no engine, or no right to use it, is refused", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await asRoot("mv /usr/bin/docker /srv/");
  expect(await refusalOf(project, host)).toContain("the host has no docker command");
  await asRoot("mv /srv/docker /usr/bin/");
  await startDocker(host);
  expect(await refusalOf(project, host)).toMatch(/agent may not use the Docker engine[^]*usermod -aG docker agent/);
  await asRoot("usermod -aG docker agent");
  await host.reboot();
});

test("a move from PyPI is refused while the home cannot follow, and then keeps the data", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  declare({ hermes: tinyHermes });
  await applyTo(project, host);
  await onHost("mkdir elsewhere && echo monday >elsewhere/MEMORY.md && ln -s ~/elsewhere .hermes/memories");
  await onHost("echo 'theirs: kept' >>.hermes/config.yaml");

  const installEnv = { HERMES_REPO_URL: { secret: { env: "TEST_API_KEY" } } };
  declare({ hermes: { ...inDocker(healthy), installEnv }, gateway: { environment: { GREETING: "it's $5, ok" } } });
  expect(await refusalOf(project, host)).toContain(`${home}/memories leads out of ${home}`);
  await onHost("rm .hermes/memories && mv elsewhere .hermes/memories");
  await onHost(`systemctl --user set-environment AMBIENT_TOKEN=${apiKey}`);
  await applyTo(project, host);

  expect(await statusNow(target())).toMatchObject({ status: "serving", release: `${healthy} in ${imageOf(healthy)}` });
  expect(await memory()).toBe("monday");
  expect(await onHost("ls .hermes-fleet/backups")).toMatch(/-update\.zip$/m);
  const [gateway] = JSON.parse(await onHost("docker container inspect hermes-fleet-1000-default"));
  const binds = gateway.Mounts.filter(({ Type }) => Type === "bind");
  expect(binds.map(({ Destination }) => Destination).sort()).toEqual(["/etc/passwd", home]);
  expect(gateway.Config.Env).toContain("GREETING=it's $5, ok");
  expect(await onHost("cat .hermes/.env")).toContain(apiKey);
  expect(JSON.stringify(gateway) + (await asRoot("ps axww"))).not.toContain(apiKey);
  expect(await onHost("stat -c '%U %a' .hermes/gateway.pid")).toBe("agent 600");
  expect(await onHost("~/.local/bin/hermes --version")).toContain(healthy);
  expect((await host.run("~/.local/bin/hermes gateway run")).stderr).toContain("a gateway already runs");

  expect((await applyTo(project, host)).changes).toEqual([]);
  expect(await containersOn(host)).toEqual([gateway.Id]);
  expect(await roundTripsOfDrift(project, host)).toBe(1);
});

test("inside, the account is known to ssh, the folder for packages is writable, and the browser is found", async () => {
  const [{ State }] = JSON.parse(await onHost("docker container inspect hermes-fleet-1000-default"));
  const variables = await asRoot(`tr '\\0' '\\n' </proc/$(pgrep -o -P ${State.Pid})/environ`);
  expect(variables).toMatch(/^AGENT_BROWSER_EXECUTABLE_PATH=\/opt\/hermes\/.*\/chrome-headless-shell$/m);
  const script = 'ssh -G localhost | grep -E "^user(knownhostsfile)? " && mkdir -p "$HERMES_LAZY_INSTALL_TARGET"';
  expect(await onHost(`docker exec hermes-fleet-1000-default sh -c '${script}'`)).toMatch(
    new RegExp(`^user agent\\nuserknownhostsfile ${home}/.ssh/known_hosts`),
  );
});

test("a container ends with its client, and drift finds a lost image, which an apply pulls again", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await onHost(`systemctl --user kill --signal KILL ${gatewayUnit}; systemctl --user stop ${gatewayUnit}`);
  await expect.poll(() => containersOn(host), patience).toEqual([]);

  const releases = await onHost("ls .hermes-fleet/releases");
  await onHost(`docker image rm ${imageOf(healthy)}`);
  expect(await differences(target())).toEqual(["hermes", `${gatewayUnit} state`]);
  await breakRegistry(host, 401);
  expect(await refusalOf(project, host)).toContain("run `docker login`");
  await mendRegistry(host);
  await applyTo(project, host);
  expect(await state()).toBe("serving");
  expect(await onHost("ls .hermes-fleet/releases")).toBe(releases);
});

test("an engine that is down is no loss of the image, and the gateway returns with it", async () => {
  await asRoot("systemctl stop docker.socket docker");
  const { changes, problem } = await driftOn(fleet.project, fleet.hosts[0]);
  expect(problem).toContain("the Docker engine does not answer");
  expect(changes.filter(({ kind }) => kind === "release")).toEqual([]);
  expect(await state()).not.toBe("serving");
  await asRoot("systemctl start docker");
  await expect.poll(state, { ...patience, interval: 2000 }).toBe("serving");
});

test("an image of another version is refused and removed, and one that crashes is rolled back", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  const before = await containersOn(host);
  declare({ hermes: { ...inDocker(crashing), version: "0.19.5" } });
  expect(await refusalOf(project, host)).toContain(`holds Hermes ${crashing}, not the declared 0.19.5`);
  declare({ hermes: inDocker("0.19.5") });
  expect(await refusalOf(project, host)).toContain("the registry has no such image");
  expect([await containersOn(host), await pulledOn(host, versions)]).toEqual([before, [healthy]]);

  declare({ hermes: inDocker(crashing) });
  expect(await refusalOf(project, host)).toMatch(/cannot start[^]*the previous gateway serves again/);
});

test("an update drains, migrates and prunes, and rollback and stop work without the registry", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await onHost(`docker pull ${imageOf(newerSchema)}`);
  declare({ hermes: inDocker(newerSchema) });
  const steps: string[] = [];
  await applyTo(project, host, (doing) => steps.push(doing));
  expect(steps).toEqual(expect.arrayContaining(["taking a backup", "draining the gateway"]));
  expect(await onHost("cat .hermes/config.yaml")).toContain("added_by_schema_34");
  expect(await pulledOn(host, versions)).toEqual([healthy, newerSchema]);

  await breakRegistry(host, "down");
  await exits(0, project.fleet("rollback"));
  expect(await onHost("docker container inspect hermes-fleet-1000-default")).toContain(imageOf(healthy));
  await exits(0, project.fleet("stop"));
  expect(await containersOn(host)).toEqual([]);
  expect(JSON.parse(await onHost("cat .hermes/gateway_state.json")).gateway_state).toBe("stopped");
  await exits(0, project.fleet("start"));
  declare({ hermes: inDocker(healthy) });
});

test("the timer backs up and ships, jobs are written, and an archive is restored, with the image's Python", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  await asRoot("install -d -o agent '/srv/a, \"b\"' /srv/far");
  const backups = { folder: '/srv/a, "b"', ship: ["cp", "{archive}", "/srv/far/"] };
  declare({ backups, jobs: { news: { schedule: "0 9 * * *", prompt: "Read the news." } } });
  await applyTo(project, host);
  expect(await onHost("cat .hermes/cron/jobs.json")).toContain("Read the news.");

  const runTimer = () => host.run("systemctl --user start hermes-fleet-backup.service");
  await exits(0, runTimer());
  const archive = await onHost("ls /srv/far");
  expect(archive).toMatch(/^hermes-\w+-scheduled\.zip$/);
  expect(await onHost("docker events --since 1m --until 0s --filter event=start")).toContain(imageOf(healthy));
  await asRoot("chmod 0 /srv/far");
  await exits(1, runTimer());
  expect(await onHost("cat /srv/a*/last-shipment.json")).toMatch(/cp exited with 1: .*Permission denied/);

  await onHost("echo tuesday >.hermes/memories/MEMORY.md; nohup sleep 600 3<>.hermes/state.db >/dev/null 2>&1 &");
  const { output } = await exits(0, project.fleet("restore", archive, "--host", "h1", "--yes"));
  expect(output).toContain("had state.db open");
  expect([await memory(), await state()]).toEqual(["monday", "serving"]);
});

test("a move back to PyPI, and then a removal, keep the data and leave only the image that was not ours", async () => {
  const { project, hosts } = fleet;
  const [host] = hosts;
  declare({ hermes: tinyHermes });
  await applyTo(project, host);
  expect([await containersOn(host), await state()]).toEqual([[], "serving"]);

  await applyNow(target(), { leaving: true });
  expect(await pulledOn(host, versions)).toEqual([newerSchema]);
  expect(await memory()).toBe("monday");
  expect(await onHost("cat .hermes/config.yaml")).toContain("theirs: kept");
  expect(await onHost("ls .hermes-fleet .hermes-fleet/releases")).not.toMatch(/images|0\.19/);
});
