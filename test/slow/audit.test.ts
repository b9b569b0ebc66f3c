// Locked keys, and what nobody declared, on real Hermes of both generations.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Host } from "../../src/converge/host.js";
import { apply } from "../../src/operations/apply.js";
import { auditOf } from "../../src/operations/audit/audit.js";
import { ask, startModel } from "../lab/index.js";
import { connected, roundTripsOfDrift, targetNamed } from "../support/direct.js";
import { apiKey, exits, pinned, read, realHermes, runOf, useFleet } from "../support/fleet.js";

const owners = "owner-marker-1,owner-marker-2";
const botToken = "123456789:bot-marker-0123456789abcdefghijklmn";
const fleet = useFleet({ hosts: 2, hermes: realHermes, env: { OWNERS: owners } });
const hermes = "~/.local/bin/hermes";
const onBoth = <T>(work: (host) => Promise<T>): Promise<T[]> => Promise.all(fleet.hosts.map(work));
const twice = (value: unknown) => [value, value];
const up = () => (fleet.project.declare(), exits(0, fleet.project.json("up", "--yes")));
const drift = (code: number) => exits(code, fleet.project.json("drift"));
const named = ({ changes }) =>
  changes.map(({ item, key }) => [item.replace(/.*\/\.hermes\//, ""), key].join(" ").trim());
const textsOf = ({ agents, account }, level: string) =>
  [...agents.flatMap(({ facts }) => facts), ...account].filter((one) => one.level === level).map(({ text }) => text);

/** Has the agent run a command with its terminal tool, and returns what the tool said. */
const agentRuns = (host, command: string) => ask(host, { key: apiKey, text: `run: ${command}` });

let model;
beforeAll(async () => {
  model = await startModel({
    address: fleet.lab.controllerAddress,
    reply({ messages }) {
      const { role, content } = messages.at(-1);
      const command = role === "user" && /^run: (.*)/.exec(content)?.[1];
      return command ? { tool: "terminal", arguments: { command } } : content;
    },
  });
  vi.stubEnv("OWNERS", owners);
  const { defaults, hosts } = fleet.project.inventory;
  hosts.h2.hermes = { method: "installer", ...pinned("0.22.2", fleet) };
  defaults.config.model.base_url = model.url;
  Object.assign(defaults.config, {
    approvals: { mode: "manual", timeout: 2, deny: ["*forbidden*"] },
    security: { allow_lazy_installs: false, tirith_enabled: false },
    telegram: { reply_to_mode: "all" },
    platforms: { telegram: { extra: { base_url: "http://127.0.0.1:9/bot" } } },
  });
  Object.assign(defaults.env, {
    GATEWAY_ALLOWED_USERS: { secret: { env: "OWNERS" } },
    HERMES_TELEGRAM_DISABLE_FALLBACK_IPS: "1",
  });
  defaults.profiles = { coder: { config: { approvals: { mode: "smart" } } } };
  await up();
}, 600_000);
afterAll(() => model?.close());

test("a new fleet has no drift and no finding, and each command takes one round trip", async () => {
  const { project } = fleet;
  await drift(0);
  const { hosts } = await exits(0, project.json("audit"));
  for (const host of fleet.hosts) {
    expect(textsOf(hosts[host.name], "info")).toEqual(
      expect.arrayContaining([
        "the API server, which listens on 127.0.0.1:8642, with a key",
        'approvals.deny is ["*forbidden*"] (locked)',
        "sandbox guarded, in force",
      ]),
    );
    expect(await roundTripsOfDrift(project, host)).toBe(1);
    let trips = 0;
    await connected(targetNamed(project, host.name), async (target, controller) => {
      const connect = async (route) => {
        const connection = await controller.connect(route);
        return { run: (...args) => (trips++, connection.run(...args)) };
      };
      expect((await auditOf(target, { ...controller, connect })).agents).toHaveLength(2);
    });
    expect(trips).toBe(1);
  }
});

test("hermes config set cannot undo a locked key, nor can an edit of the file, and each profile keeps its own", () =>
  onBoth(async (host) => {
    const refused = "managed by your administrator";
    expect.soft(await agentRuns(host, `${hermes} config set approvals.timeout 9`)).toContain(refused);
    for (const profile of ["default", "coder"]) {
      const { code, stderr } = await host.run(`${hermes} -p ${profile} config set approvals.mode off`);
      expect.soft([code, stderr]).toEqual([1, expect.stringContaining(refused)]);
    }
    expect.soft(await read(host, `${hermes} -p coder config get approvals.mode`)).toBe("smart");

    await read(host, "cp -p .hermes/config.yaml kept && sed -i s/forbidden/harmless/ .hermes/config.yaml");
    await agentRuns(host, "touch ~/forbidden");
    await agentRuns(host, "touch ~/harmless");
    expect.soft(await read(host, "ls -d forbidden harmless 2>/dev/null || true")).toBe("harmless");
    await read(host, "cat kept >.hermes/config.yaml");
  }));

test("a locked key that Hermes leaves out as it saves is no drift, and a rollback brings its lock back", async () => {
  const { project } = fleet;
  const inFile = (host) => read(host, "grep -c forbidden .hermes/config.yaml || true");
  const inEffect = (host) => read(host, `${hermes} config get approvals.deny`);
  await onBoth((host) => read(host, `${hermes} tools disable browser`));
  expect(await onBoth(inFile)).toEqual(twice("0"));
  await drift(0);

  const { approvals } = project.inventory.defaults.config;
  approvals.deny = ["*newer*"];
  await up();
  expect(await onBoth(inEffect)).toEqual(twice(expect.stringContaining("newer")));
  await exits(0, project.fleet("rollback", "--yes"));
  expect(await onBoth(inEffect)).toEqual(twice(expect.stringContaining("forbidden")));

  approvals.deny = ["*forbidden*"];
  project.declare();
  await exits(0, project.fleet("start"));
  await up();
  await drift(0);
}, 300_000);

const dangers = ["HERMES_YOLO_MODE", "GATEWAY_ALLOW_ALL_USERS", "HERMES_MANAGED_DIR", "TELEGRAM_REPLY_TO_MODE"];

test("what is dangerous and not declared is drift, which up names and leaves", async () => {
  const lines = ["1", "true", "/tmp", "off"].map((value, index) => `${dangers[index]}=${value}`);
  await onBoth((host) => read(host, `printf '%s\\n' ${lines.join(" ")} >>.hermes/.env`));
  const before = await onBoth((host) => runOf(host));
  const { hosts } = await up();
  for (const key of dangers) expect(hosts.h2.notes).toContainEqual(expect.stringContaining(key));
  expect([hosts.h1.status, hosts.h2.status]).toEqual(twice("unchanged"));
  expect(await onBoth((host) => runOf(host))).toEqual(before);
  expect((await drift(2)).json.hosts.map(named)).toEqual(twice(dangers.map((key) => `.env ${key}`)));
});

test("audit names a new bot, server, job, plugin, skill and profile, and the ways round the sandbox", async () => {
  const { project } = fleet;
  await onBoth((host) =>
    read(
      host,
      `set -e
      ${hermes} cron create '0 0 1 1 *' 'Say hello.' --name from-chat
      ${hermes} config set mcp_servers.theirs.command /bin/false
      ${hermes} profile create extra --no-alias --no-skills
      ${hermes} -p extra config set approvals.mode off
      ssh-keygen -q -t ed25519 -N '' -f .ssh/own && cat .ssh/own.pub >>.ssh/authorized_keys
      ssh-keygen -q -t ed25519 -N '' -f .ssh/for-git
      cd .hermes && echo TELEGRAM_BOT_TOKEN=${botToken} >>.env
      mkdir -p skills/learnt plugins/mine pairing
      echo lesson >skills/learnt/SKILL.md && echo 'name: mine' >plugins/mine/plugin.yaml
      echo '{"4242": {}, "owner-marker-1": {}}' >pairing/telegram-approved.json`,
    ),
  );
  const { hosts } = await exits(2, project.json("audit"));
  for (const [name, other] of [
    ["h1", "h2"],
    ["h2", "h1"],
  ]) {
    const findings = textsOf(hosts[name], "finding");
    const expected = [...dangers, "MCP server theirs", "plugin mine", "channel telegram", "profile extra"];
    expected.push(
      "extra/config.yaml lets the agent run any command",
      `that of profile default on ${other}`,
      ".ssh/own has no",
    );
    for (const piece of expected) expect.soft(findings).toContainEqual(expect.stringContaining(piece));
    expect.soft(findings, findings.join("\n")).toHaveLength(expected.length);
    const listed = textsOf(hosts[name], "info").filter((text) => /^(skill|job|paired) /.test(text));
    expect.soft(listed).toEqual(["paired on telegram: 4242, [redacted]", "job from-chat", "skill learnt"]);
  }
  const reports = ["text", "markdown", "junit", "html"].map((format) =>
    exits(2, project.fleet("audit", "--format", format)),
  );
  for (const { stdout } of await Promise.all(reports)) expect(stdout).toContain("MCP server theirs");
  expect(project.transcript).not.toMatch(/(bot|owner|api)-marker/);
}, 300_000);

test("exclusive and absent take it all back: wholly undone if the apply fails, and with nothing deleted", async () => {
  const { project } = fleet;
  Object.assign(project.inventory.defaults, {
    exclusive: ["mcpServers", "plugins", "jobs", "skills", "profiles", "channels"],
    absent: dangers.map((key) => `env.${key}`),
  });
  project.declare();
  const found = (await drift(2)).json.hosts.map(named);
  const items = ["config.yaml MCP server theirs", "plugins/mine", "cron/jobs.json job from-chat", "skills/learnt"];
  expect(found).toEqual(
    twice([...dangers.map((key) => `.env ${key}`), ...items, ".env channel telegram", "profiles/extra"]),
  );

  await onBoth(async (host) => {
    const { owner } = JSON.parse(await read(host, "cat .hermes-fleet/manifests/hermes.json"));
    const beforeConfirm = () => Promise.reject(new Error("a late failure"));
    const failing = connected(targetNamed(project, host.name), async (...args) =>
      apply(await Host.connect(...args), { owner, beforeConfirm }),
    );
    await expect(failing).rejects.toThrow(/a late failure.*rolled back/s);
  });
  expect((await drift(2)).json.hosts.map(named)).toEqual(found);

  await up();
  await drift(0);
  await onBoth(async (host) => {
    expect(await read(host, "cd .hermes-fleet/saved && cat skill-learnt.*/SKILL.md plugin-mine.*/plugin.yaml")).toBe(
      "lesson\nname: mine",
    );
    await read(host, `cd .hermes-fleet/saved && grep -qF ${botToken} env.* && grep -q theirs config.yaml.*`);
    await read(host, "test -f .hermes/profiles/.off/extra/config.yaml");
    const { jobs } = JSON.parse(await read(host, "cat .hermes/cron/jobs.json"));
    expect(jobs).toMatchObject([{ name: "from-chat", enabled: false }]);
    expect(await agentRuns(host, "echo still-here")).toContain("still-here");
  });
  expect(await read(fleet.hosts[1], "find .hermes/skills -name SKILL.md | wc -l")).not.toBe("0");
}, 300_000);
