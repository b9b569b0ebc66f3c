// One host's life under plain `pulumi`, with real Hermes. Each test continues from the one before.
import { expect, test } from "vitest";
import { ask } from "../lab/index.js";
import { apiKey, exits, gatewayUnit, read, realHermes, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const awkwardSecret = String.raw`a b#c "quoted" it's back\slash $HOME`;
const fleet = useFleet({ hermes: realHermes, env: { AWKWARD: awkwardSecret } });

const up = (...flags) => fleet.project.pulumi("up", "--yes", "--skip-preview", ...flags);
const say = (text) => ask(fleet.hosts[0], { key: apiKey, text, session: "one" });
const startsSoFar = async () =>
  Number(await read(fleet.hosts[0], `journalctl --user -u ${gatewayUnit} -o cat | grep -c '^Started '`));

test("a first up installs Hermes, and it answers", async () => {
  const { project, hosts } = fleet;
  Object.assign(project.inventory.hosts.h1, {
    config: { approvals: { mode: "manual" }, agent: { max_turns: 7 } },
    env: { AWKWARD_VALUE: { secret: { env: "AWKWARD" } }, SOON_DROPPED: "1" },
    gateway: { systemd: { Service: { LimitNOFILE: 4321 } } },
  });
  project.declare();
  await exits(0, project.fleet("env"));
  await exits(0, project.pulumi("up", "--yes"));

  expect(await say("remember the lighthouse")).toBe("mock heard: remember the lighthouse");
  const { hosts: status } = await exits(0, project.json("status"));
  expect(status.h1).toMatchObject({ status: "serving", release: "0.19.0 from PyPI" });
  expect((await receiptsOf(hosts[0])).map(({ outcome }) => outcome)).toEqual(["started", "confirmed"]);
});

test("Hermes loads a secret with awkward characters exactly, from a file that only its owner can read", async () => {
  const script = `
    stat -c %a ~/.hermes/.env
    ~/.hermes-fleet/current/venv/bin/python -c 'import os; from hermes_cli.env_loader import load_hermes_dotenv as load; load(); print(os.environ["AWKWARD_VALUE"])'`;
  expect(await read(fleet.hosts[0], script)).toBe(`600\n${awkwardSecret}`);
});

test("a second up changes nothing and restarts nothing", async () => {
  const [host] = fleet.hosts;
  const before = [await runOf(host), await receiptsOf(host)];
  await exits(0, up("--expect-no-changes"));
  expect([await runOf(host), await receiptsOf(host)]).toEqual(before);
});

test("when Hermes and its user rewrite the config, only a declared key that changed is drift", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "~/.local/bin/hermes config set display.compact true");
  await read(hosts[0], "echo '# a note from the user' >>~/.hermes/config.yaml");
  await exits(0, project.fleet("drift"));

  await read(hosts[0], "sed -i 's/manual/off/' ~/.hermes/config.yaml");
  const { hosts: drift } = await exits(2, project.json("drift"));
  expect(drift.h1.changes).toMatchObject([{ key: "approvals.mode", declared: "manual", cause: "edited" }]);
});

test("the preview shows the hand edit, each changed key and line, and the restart", async () => {
  const { project } = fleet;
  const { h1 } = project.inventory.hosts;
  h1.config.model = { default: "second" };
  h1.gateway.environment = { GREETING: "100% $literal" };
  delete h1.config.agent;
  delete h1.env.SOON_DROPPED;
  project.declare();

  const { stdout, output } = await exits(0, project.pulumi("preview", "--diff"));
  expect(stdout).toMatch(/~ config\.model\.default *: "mock" => "second"/);
  expect(stdout).toMatch(/approvals\.mode *: ("?false"?|"off") => "manual"/);
  expect(stdout).toMatch(/- config\.agent\.max_turns *: "?7/);
  expect(stdout).toMatch(/\+ Environment="GREETING=100%% \$literal"/);
  // Newer engines print a program's messages to standard error.
  expect(output).toContain(`h1: will restart ${gatewayUnit}`);
});

test("all those changes restart once; dropped keys leave, and the user's stay", async () => {
  const { project, hosts } = fleet;
  const before = await startsSoFar();
  await exits(0, up());

  expect(await startsSoFar()).toBe(before + 1);
  expect(await say("hello")).toBe("second heard: hello");
  const files = await read(hosts[0], "cat ~/.hermes/config.yaml ~/.hermes/.env");
  expect(files).not.toMatch(/max_turns|SOON_DROPPED/);
  expect(files).toMatch(/compact: true[^]*# a note from the user/);
  await exits(0, project.fleet("drift"));
});

test("after a reboot with no login the gateway returns, and Hermes has left our unit alone", async () => {
  const { project, hosts } = fleet;
  await hosts[0].reboot();
  await expect.poll(() => say("back?"), { timeout: 90_000, interval: 1000 }).toBe("second heard: back?");

  const pid = `$(systemctl --user show -P MainPID ${gatewayUnit})`;
  const running = await read(hosts[0], `grep 'open files' /proc/${pid}/limits; tr '\\0' '\\n' </proc/${pid}/environ`);
  expect(running).toMatch(/4321 +4321/);
  expect(running).toContain("GREETING=100% $literal");
  await exits(0, project.fleet("drift"));
});

test("a change that keeps the gateway from starting is rolled back, and tried again by the next up", async () => {
  const { project, hosts } = fleet;
  await hosts[0].root("systemd-run --unit=squatter python3 -m http.server 9000 --bind 127.0.0.1");
  project.inventory.hosts.h1.env.API_SERVER_PORT = "9000";
  project.declare();

  const failed = await up();
  expect(failed.code).not.toBe(0);
  expect(failed.output).toMatch(/port 9000 (is )?already in use/i);
  expect(failed.output).toContain("rolled back, and the previous gateway serves again");
  expect(await say("still there?")).toBe("second heard: still there?");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toContain("9000");
  expect((await receiptsOf(hosts[0])).slice(-3).map(({ outcome }) => outcome)).toEqual(["started", "undone", "failed"]);

  await hosts[0].root("systemctl stop squatter");
  await exits(0, up());
  expect(await ask(hosts[0], { key: apiKey, text: "moved", port: 9000 })).toBe("second heard: moved");
});

test("a preview of parking says what will stop, and the turn in flight gets its answer", async () => {
  const { project, hosts, model } = fleet;
  project.inventory.hosts.h1.parked = true;
  project.declare();
  expect((await exits(0, project.fleet("preview"))).stdout).toContain(`will stop ${gatewayUnit}`);

  const { arrived, release } = model.hold();
  const answer = ask(hosts[0], { key: apiKey, text: "last words", port: 9000 }).catch((error) => error.message);
  await arrived;
  const { result, finished } = project.start(`${checkout}/bin/hermes-fleet.js`, ["up", "--yes"]);
  await expect.poll(() => result.stderr, { timeout: 120_000 }).toContain("draining the gateway: 1 in flight");
  release();
  expect(await answer).toBe("second heard: last words");
  expect((await exits(0, finished)).stdout).toContain(`stopped ${gatewayUnit}`);
  expect(await runOf(hosts[0])).toBe("");

  delete project.inventory.hosts.h1.parked;
  project.declare();
  await exits(0, up());
});

test("destroy stops the gateway and withdraws our secrets, and keeps the agent's data", async () => {
  const { project, hosts } = fleet;
  await exits(0, project.pulumi("refresh", "--yes", "--skip-preview"));
  await exits(0, project.pulumi("destroy", "--yes", "--skip-preview"));

  expect(await read(hosts[0], "pgrep -fc '[g]ateway run' || true")).toBe("0");
  expect(await read(hosts[0], "find ~/.config/systemd/user ~/.local/bin ~/.hermes-fleet/releases ! -type d")).toBe("");
  expect(await read(hosts[0], "cat ~/.hermes/.env")).not.toMatch(/API_SERVER_KEY|AWKWARD/);
  expect(await read(hosts[0], "cat ~/.hermes/config.yaml")).toContain("manual");
  const messages = `import sqlite3; print(*sqlite3.connect(".hermes/state.db").execute("select content from messages"))`;
  expect(await read(hosts[0], `python3 -c '${messages}'`)).toContain("remember the lighthouse");
});
