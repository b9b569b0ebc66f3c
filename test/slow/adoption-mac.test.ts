// A Mac that someone set up by hand. Each test continues from the one before.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { standInVersions } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { exits, read, tinyHermes } from "../support/fleet.js";
import { gatewayRunOf, printJob, useMacs } from "../support/mac.js";

const fleet = useMacs();
const patiently = { timeout: 90_000, interval: 500 };
const home = "/Users/ada/.hermes";

const plist = (label, profile, more = "") => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>${label}</string>
  <key>ProgramArguments</key><array>
    ${["/Users/ada/venv/bin/hermes", "--profile", profile, "gateway", "run"].map((word) => `<string>${word}</string>`).join("")}
  </array>
  <key>EnvironmentVariables</key><dict><key>HERMES_HOME</key><string>${home}</string></dict>
  <key>RunAtLoad</key><true/><key>KeepAlive</key><true/>${more}
</dict></plist>`;
const folders = [home, `${home}/profiles/coder`, `${home}/profiles/writer`];
const runs = () => Promise.all(folders.map((folder) => gatewayRunOf(fleet.macs[0], folder)));

test("a LaunchAgent, a LaunchDaemon and a bare process are scanned, and serve again when ours fails", async () => {
  const { project } = fleet;
  const [mac] = fleet.macs;
  const agent = "~/Library/LaunchAgents/ai.hermes.gateway.plist";
  const daemon = "/Library/LaunchDaemons/net.example.coder.plist";
  const sessions = "<key>LimitLoadToSessionType</key><array><string>Aqua</string><string>Background</string></array>";
  await read(
    mac,
    `set -e
    /usr/local/bin/uv venv -q ~/venv && /usr/local/bin/uv pip install -q -p ~/venv hermes-agent==${tinyHermes.version}
    mkdir -p ~/Library/LaunchAgents ${folders.join(" ")}
    echo 'agent: { max_turns: 7 }' >${home}/config.yaml
    echo '${plist("ai.hermes.gateway", "default", sessions)}' >${agent}
    launchctl bootstrap user/${mac.uid} ${agent}
    perl -MPOSIX -e 'exit if fork; setsid; exec @ARGV' ~/venv/bin/hermes -p writer gateway run </dev/null >/dev/null 2>&1`,
  );
  const text = plist("net.example.coder", "coder", "<key>UserName</key><string>ada</string>");
  await exits(0, mac.root(`echo '${text}' >${daemon} && chmod 644 ${daemon} && launchctl bootstrap system ${daemon}`));
  await expect.poll(runs, patiently).not.toContain("");
  const before = await runs();

  const { m1 } = parse((await exits(0, project.fleet("scan", "m1"))).stdout).hosts;
  const alone = { standalone: true };
  expect(m1).toMatchObject({
    domain: "gui",
    adopt: true,
    hermes: tinyHermes,
    profiles: { coder: alone, writer: alone },
  });

  const hosts = { m1: { ...m1, admin: mac.admin, gateway: { healthyWithin: "40s" } } };
  project.declare({ sshConfig: fleet.sshConfig, hosts });
  hosts.m1.hermes.version = standInVersions.crashing;
  expect(await refusalOf(project, mac)).toContain("the previous gateway serves again");
  hosts.m1.hermes.version = tinyHermes.version;
  for (const [index, run] of (await runs()).entries()) expect([before[index], ""]).not.toContain(run);
  expect(await printJob(mac, "ai.hermes.gateway", "user")).toHaveProperty("pid");
  expect(await printJob(mac, "net.example.coder", "system")).toHaveProperty("pid");
});

test("adoption leaves one gateway for each profile, and a copy of each definition", async () => {
  const [mac] = fleet.macs;
  await applyTo(fleet.project, mac);

  expect(await driftOn(fleet.project, mac)).toMatchObject({ status: "clean" });
  for (const run of await runs()) expect(run).toContain(".hermes-fleet");
  expect(await printJob(mac, "ai.hermes.gateway", "user")).toBeUndefined();
  expect(await printJob(mac, "net.example.coder", "system")).toBeUndefined();
  expect(await read(mac, "ls ~/Library/LaunchAgents /Library/LaunchDaemons")).not.toMatch(/hermes\.gateway|example/);
  expect(await read(mac, "ls ~/.hermes-fleet/saved")).toMatch(/ai\.hermes\.gateway\.plist[^]*command[^]*net\.example/);
});

test("a job that reaches a gateway through a script is refused by its label", async () => {
  const [mac] = fleet.macs;
  const agent = "~/Library/LaunchAgents/net.example.bot.plist";
  const text = plist("net.example.bot", "").replace(
    /<array>[^]*<\/array>/,
    "<array><string>/Users/ada/bot</string></array>",
  );
  await read(
    mac,
    `set -e
    mkdir -p ${home}/profiles/late
    printf '#!/bin/sh\\n/Users/ada/venv/bin/hermes -p late gateway run\\n' >bot && chmod +x bot
    echo '${text}' >${agent} && launchctl bootstrap gui/${mac.uid} ${agent}`,
  );
  await expect.poll(() => gatewayRunOf(mac, `${home}/profiles/late`), patiently).not.toBe("");
  fleet.project.inventory.hosts.m1.profiles.late = { standalone: true };
  expect((await driftOn(fleet.project, mac)).problem).toContain("cannot tell what else net.example.bot does");
});
