// What surrounded a hand-built gateway, and gateways that are set to start but do not run.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { driftOn } from "../support/direct.js";
import { apiKey, exits, read, tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const units = "~/.config/systemd/user";
const system = "/etc/systemd/system/bot.service";
const onHost = (script: string) => read(fleet.hosts[0], script);
const asRoot = (script: string) => exits(0, fleet.hosts[0].root(script));
const drift = () => driftOn(fleet.project, fleet.hosts[0]);
const rivals = async () => (await drift()).changes.flatMap(({ kind, item }) => (kind === "rival" ? item : []));
const unit = (...lines: string[]) =>
  `printf '%s\\n' '[Install]' WantedBy=default.target '[Service]' '${lines.join("' '")}'`;
const run = "ExecStart=/home/agent/venv/bin/hermes gateway run";

beforeAll(() =>
  onHost(`loginctl enable-linger
    uv venv -q ~/venv && uv pip install -q -p ~/venv 'hermes-agent[messaging]==${tinyHermes.version}'
    mkdir -p ~/.hermes ${units} && echo API_SERVER_KEY=${apiKey} >~/.hermes/.env
    printf '# mine\\n_config_version: 31\\n' >~/.hermes/config.yaml`),
);

test("a script's unit is a rival for as long as it is enabled", async () => {
  await onHost(`printf '#!/bin/sh\\nexec ~/venv/bin/hermes gateway run\\n' >start; chmod +x start
    ${unit("ExecStart=%h/start")} >${units}/mine.service; systemctl --user enable mine`);
  expect(await rivals()).toEqual(["mine.service"]);
  await onHost("systemctl --user disable mine");
  expect(await rivals()).toEqual([]);
});

test("a stopped system unit is judged by the file that it reads, or is named if that cannot be read", async () => {
  onTestFinished(() => asRoot(`rm ${system}`));
  await asRoot(
    `${unit(run, "User=agent", "EnvironmentFile=/etc/bot")} >${system}; echo A=1 >/etc/bot; chmod 644 /etc/bot`,
  );
  expect(await rivals()).toEqual([system]);
  await asRoot("echo HERMES_HOME=/srv/other >/etc/bot");
  expect(await rivals()).toEqual([]);
  await asRoot("chmod 600 /etc/bot");
  expect((await drift()).notes).toContainEqual(expect.stringContaining("cannot be told: /etc/bot cannot be read"));
});

test("scan and the preview name what surrounds the old gateway, and no override skips its copy or its stop", async () => {
  const { project } = fleet;
  const path = "Environment=PATH=/home/agent/.nvm/bin:/usr/bin:/bin";
  await asRoot(`${unit(run, "User=agent", path, "NoNewPrivileges=yes")} >${system}
    ${unit("ExecStart=/bin/sleep 1d", "[Unit]", "BindsTo=bot.service")} >/etc/systemd/system/panel.service
    systemctl daemon-reload; systemctl enable --now bot panel`);
  await expect.poll(() => onHost("cat .hermes/gateway_state.json || true"), { timeout: 60_000 }).toContain("running");

  const { json } = await exits(0, project.json("scan", "h1"));
  expect(json.entry.gateway).toMatchObject({
    environment: { PATH: expect.stringContaining(":/home/agent/.nvm/bin:") },
    systemd: { Service: { NoNewPrivileges: "yes" } },
  });
  expect(json.notes).toContainEqual(expect.stringContaining("panel.service depends on bot.service"));

  expect((await exits(1, project.fleet("stop", "--host", "h1"))).stdout).toContain(`but ${system} does`);

  Object.assign(project.inventory.hosts.h1, { adopt: true, admin: "ops@h1" });
  project.declare();
  const { stdout } = await exits(0, project.fleet("preview"));
  const effects = ["panel.service depends on", "will restart bot.service", "/.nvm/bin on its PATH", "NoNewPrivileges"];
  for (const effect of [...effects, "config.yaml, and drops its comments"]) expect(stdout).toContain(effect);

  const { stderr } = await exits(0, project.fleet("up", "--yes", "--no-backup", "--no-drain"));
  expect(stderr).toContain("stopping bot.service");
  expect(await onHost("cat .hermes-fleet/saved/bot.service.*")).toContain(run);
});
