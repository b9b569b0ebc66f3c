// A fleet of an Apple silicon Mac at its desktop, a headless Intel Mac and a Linux host.
import { expect, test } from "vitest";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { driftNow, statusNow, targetNamed } from "../support/direct.js";
import { exits, read, runOf } from "../support/fleet.js";
import { assertionsOf, gatewayLabel, gatewayRunOf, jobsOf, useMacs } from "../support/mac.js";

const fleet = useMacs({
  macs: [
    { name: "desk", rosetta: true },
    { name: "rack", arch: "x64", consoleLogin: false, sh: "dash" },
  ],
  linux: 1,
});
const patience = { timeout: 60_000, interval: 500 };
const awake = ["PreventSystemSleep", "PreventUserIdleSystemSleep"];
const awakeLabel = "ai.hermes.fleet.keep-awake";
const up = (...flags) => fleet.project.fleet("up", "--yes", ...flags);
const runs = () => Promise.all([...fleet.macs.map((mac) => gatewayRunOf(mac)), runOf(fleet.hosts[0])]);
const found = ({ changes }) => changes.map(({ item, key }) => [item.split("/").at(-1), key].join(" ").trim());
const finding = ({ findings }, topic) => findings.find((one) => one.topic === topic);

test("one run converges all three, and a second changes nothing", async () => {
  const { project, macs } = fleet;
  const [desk, rack] = macs;
  project.inventory.defaults.keepAwake = "always";
  project.inventory.defaults.pmset = { sleep: 0 };
  Object.assign(project.inventory.hosts.rack, { domain: "system", pmset: { autorestart: 1 } });
  project.declare();
  await read(desk, "printf 'export EDITOR=vi' >~/.zprofile");
  await exits(0, up());

  expect(await jobsOf(desk)).toEqual([
    "agent gateway.plist",
    "agent keep-awake.plist",
    "gui gateway",
    "gui keep-awake",
  ]);
  expect(await jobsOf(rack)).toEqual([
    ...["daemon gateway.plist", "daemon keep-awake.plist"],
    ...["system gateway", "system keep-awake"],
  ]);
  for (const mac of macs) await expect.poll(() => assertionsOf(mac), patience).toEqual(awake);
  expect(await read(fleet.hosts[0], "systemd-inhibit --list")).toMatch(/hermes-fleet .*idle/);
  expect(await read(desk, "zsh -lc 'echo $EDITOR; command -v hermes'")).toBe("vi\n/Users/ada/.local/bin/hermes");

  const before = await runs();
  expect(before).not.toContain("");
  expect((await exits(0, up())).stdout).toContain("3 unchanged");
  expect(await runs()).toEqual(before);
});

test("status says which Mac comes back after a power cut, and what stops the other", async () => {
  const { desk, rack, h1 } = (await exits(0, fleet.project.json("status"))).hosts;
  expect(finding(rack, "reboot")).toMatchObject({ level: "ok" });
  expect(finding(desk, "reboot").text).toMatch(/will not come back.*autorestart is off.*no automatic login for ada/);
  expect(finding(h1, "reboot")).toBeUndefined();
  for (const host of [desk, rack, h1]) expect(finding(host, "sleep").text).toMatch(/^kept awake/);
});

test("observing a Mac takes one round trip, as Linux does", async () => {
  for (const name of ["desk", "rack", "h1"]) {
    const real = new ConnectionPool();
    let trips = 0;
    const connect = async (route) => {
      const connection = await real.connect(route);
      return { run: (...args) => (trips++, connection.run(...args)) };
    };
    const { status } = await driftNow(targetNamed(fleet.project, name), {
      pool: { connect, close: () => real.close() },
    });
    expect({ name, status, trips }).toEqual({ name, status: "clean", trips: 1 });
  }
});

test("an edited plist, a job booted out, a disabled label and a changed pmset value are found and repaired", async () => {
  const [desk, rack] = fleet.macs;
  const damage = (domain, folder) => `
    sed -i '' 's|<integer>30<|<integer>31<|' ${folder}/${gatewayLabel}.plist
    launchctl disable ${domain}/${gatewayLabel}
    launchctl bootout ${domain}/${awakeLabel}`;
  await read(desk, damage("gui/501", "~/Library/LaunchAgents"));
  expect((await rack.root(`${damage("system", "/Library/LaunchDaemons")}; pmset -c autorestart 0`)).stderr).toBe("");
  for (const mac of fleet.macs) await expect.poll(() => assertionsOf(mac), patience).toEqual([]);

  const { hosts } = await exits(2, fleet.project.json("drift"));
  const jobs = [gatewayLabel, `${gatewayLabel} at boot`, `${awakeLabel} state`];
  expect(found(hosts.desk)).toEqual(jobs);
  expect(found(hosts.rack)).toEqual(["pmset autorestart", ...jobs]);
  expect(finding(await statusNow(targetNamed(fleet.project, "desk")), "sleep").level).toBe("failing");

  await exits(0, up());
  await exits(0, fleet.project.fleet("drift"));
  for (const mac of fleet.macs) {
    await expect.poll(() => assertionsOf(mac), patience).toEqual(awake);
    expect(await read(mac, `cat ~/.hermes-fleet/saved/${gatewayLabel}.plist.*`)).toContain("<integer>31<");
  }
});

test("with nobody logged in and no controller, a Mac serves and stays awake after a power cut", async () => {
  const rack = fleet.macs[1];
  const before = await gatewayRunOf(rack);
  expect(await rack.powerCut()).toBe(true);
  await expect.poll(() => gatewayRunOf(rack), patience).not.toBeOneOf(["", before]);
  await expect.poll(() => assertionsOf(rack), patience).toEqual(awake);
  expect((await rack.run("launchctl print gui/501")).code).not.toBe(0);
  await expect.poll(async () => (await statusNow(targetNamed(fleet.project, "rack"))).status, patience).toBe("serving");
});

test("a gui Mac with nobody logged in fails with a remedy, and starts nothing by other means", async () => {
  const [desk] = fleet.macs;
  await desk.logout();
  await expect.poll(() => gatewayRunOf(desk), patience).toBe("");
  expect(await read(desk, "cat ~/.hermes/gateway_state.json")).toContain('"gateway_state":"stopped"');

  const { output } = await exits(1, up("--host", "desk"));
  expect(output).toMatch(/ada is not logged in at the desktop[^]*domain: system/);
  expect(await gatewayRunOf(desk)).toBe("");
});

test("changing the domain moves every job, and turning keep-awake and pmset off leaves nothing of them", async () => {
  const { project, macs } = fleet;
  const [desk, rack] = macs;
  project.inventory.hosts.desk.domain = "system";
  Object.assign(project.inventory.hosts.rack, { domain: "gui", keepAwake: "off", pmset: null });
  project.declare();
  await rack.login();
  await exits(0, up("--host", "desk", "--host", "rack"));

  await desk.login();
  expect(await jobsOf(desk)).toEqual([
    ...["daemon gateway.plist", "daemon keep-awake.plist"],
    ...["system gateway", "system keep-awake"],
  ]);
  await expect.poll(() => assertionsOf(desk), patience).toEqual(awake);
  expect(await jobsOf(rack)).toEqual(["agent gateway.plist", "gui gateway"]);
  await expect.poll(() => assertionsOf(rack), patience).toEqual([]);
  expect(await read(rack, "pmset -g custom")).toMatch(/autorestart +0\n[^]* sleep +1\n/);
  await exits(0, project.fleet("drift"));
});
