// An ordinary day on two Linux hosts and a Mac. The tests share them, in order.
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { sh } from "../../src/shell.js";
import { freePort } from "../lab/free-port.js";
import { apiKey, exits, read, runOf } from "../support/fleet.js";
import { gatewayRunOf, useMacs } from "../support/mac.js";
import { checkout } from "../support/project.js";

const fleet = useMacs({ linux: 2 });
const cli = join(checkout, "bin/hermes-fleet.js");
const soon = { timeout: 90_000, interval: 300 };
const started = [];

function start(...args) {
  started.push(fleet.project.start(cli, args));
  return started.at(-1);
}

function pressCtrlC({ child, finished }) {
  process.kill(-child.pid, "SIGINT");
  return finished;
}

const findings = (checks, level) => checks.filter((check) => check.level === level);
const topics = (checks, level) => findings(checks, level).map(({ topic }) => topic);
const on = (...names) => names.flatMap((name) => ["--host", name]);
/** Without the gateway's watchdog and its children, which come and go. */
async function processesOf(host) {
  const rows = (await read(host, "ps -u agent -o pid=,ppid=,comm=")).split("\n").map((row) => row.trim().split(/ +/));
  const watchdogs = rows.filter(([, , name]) => name.startsWith("watch-gateway")).map(([pid]) => pid);
  const others = rows.filter(([pid, parent]) => !watchdogs.includes(pid) && !watchdogs.includes(parent));
  const names = others.map(([, , name]) => name);
  return names.sort().join("\n");
}

/** Replaces a piece of the Hermes that is installed on a host. */
function patchHermes(host, file, before, after) {
  const edit =
    "import sys; p, a, b = sys.argv[1:]; s = open(p).read(); assert a in s; open(p, 'w').write(s.replace(a, b))";
  return read(
    host,
    sh`venv=~/.hermes-fleet/current/venv; "$venv/bin/python" -c ${edit} "$venv"/lib/*/site-packages/hermes_cli/${file} ${before} ${after}`,
  );
}

afterAll(() => {
  for (const { child } of started)
    if (child.exitCode === null && !child.signalCode) process.kill(-child.pid, "SIGKILL");
});

test("before a first up, doctor gives a remedy for each finding and changes nothing", async () => {
  const { project, hosts, macs } = fleet;
  const [h1, h2] = hosts;
  const rival = "~/.config/systemd/user/hermes-gateway.service";
  await h2.withoutPolkit();
  await h2.root("echo 'agent ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/agent");
  await read(h2, `mkdir -p ~/.config/systemd/user; echo 'Environment="HERMES_HOME=/home/agent/.hermes"' >${rival}`);
  const sound = project.inventory;
  const troubled = structuredClone(sound);
  troubled.hosts.h1.admin = "agent@h1";
  troubled.hosts.h2.env = { OTHER_TOKEN: { secret: { env: "NEVER_SET" } } };
  troubled.hosts.m1.platform = macs[0].platform === "darwin-x64" ? "darwin-arm64" : "darwin-x64";
  troubled.hosts.off = { ssh: `ssh://agent@127.0.0.1:${await freePort()}`, platform: "linux-x64" };
  project.declare(troubled);
  const before = await read(h1, "find ~ | sort");

  const { json, hosts: found } = await exits(2, project.json("doctor"));
  expect(topics(json.controller, "ok")).toEqual(["node", "pulumi", "ssh", "git", "backend", "inventory"]);
  expect(findings(json.controller, "problem")).toMatchObject([{ text: expect.stringContaining("NEVER_SET") }]);
  expect(topics(found.h1.checks, "problem")).toEqual(["admin"]);
  expect(topics(found.h2.checks, "warning")).toContain("sudo");
  expect(findings(found.h2.checks, "problem")).toMatchObject([
    { topic: "systemd", next: expect.stringContaining("sudo loginctl enable-linger agent") },
    { text: expect.stringContaining("another gateway"), next: expect.stringContaining("disable --now") },
  ]);
  expect(topics(found.m1.checks, "problem")).toEqual(["identity"]);
  expect(found.off.status).toBe("unknown");
  const all = [...json.controller, ...json.hosts.flatMap(({ checks }) => checks)];
  expect(all.filter(({ level, next }) => level !== "ok" && !next)).toEqual([]);
  expect(await read(h1, "find ~ | sort")).toBe(before);
  expect((await h1.root("ls /var/lib/systemd/linger")).stdout).toBe("");
  expect((await exits(3, project.fleet("doctor", ...on("off")))).stdout).toMatch(/\[could not check\] ssh.*\n +Next:/);

  await read(h2, `sudo loginctl enable-linger agent; sudo rm /etc/sudoers.d/agent; rm ${rival}`);
  sound.hosts.h1.profiles = { work: { standalone: true } };
  project.declare(sound);
  expect((await exits(0, project.fleet("doctor"))).stdout).toMatch(/admin@m1 has sudo[^]*will turn linger on/);
  await exits(0, project.fleet("up", "--yes"));
});

describe("exec", () => {
  test("shows each host's own output and exit code, with no secret or control character", async () => {
    await read(fleet.hosts[0], "echo HAND_MADE_TOKEN=only-this-host-knows >>~/.hermes/.env");
    const line = String.raw`cut -d= -f2 ~/.hermes/.env; printf '\033[2J'; hermes --version >&2; [ "$(uname)" = Linux ] || exit 7`;
    const { stdout } = await exits(1, fleet.project.fleet("exec", "--", line));
    expect(stdout).toMatch(/^h1: ok\n {2}\[redacted\]\n {2}\[redacted\]\n {2}\\u001b\[2J\n {2}Hermes Agent v0\.19/m);
    expect(stdout).toContain("m1: failed, exit 7");
    expect(stdout).not.toContain(apiKey);
  });

  test("passes several arguments exactly, and its line is in no process's arguments", async () => {
    const words = ["two words", "it's", "$HOME", "*", "", "--json"];
    const script = `printf '<%s>' "$@"; cat; ps -ww -p $PPID -o command=`;
    const { stdout } = await exits(0, fleet.project.fleet("exec", "--json", "--", "sh", "-c", script, "sh", ...words));
    const expected = `${words.map((word) => `<${word}>`).join("")}/bin/sh\n`;
    expect(JSON.parse(stdout).hosts.map((host) => host.stdout)).toEqual([expected, expected, expected]);
  });

  test("leaves nothing running after its deadline, or after Ctrl-C", async () => {
    const { project, hosts } = fleet;
    const late = await exits(
      1,
      project.fleet("exec", ...on("h1"), "--timeout", "2s", "--", "echo begun; tail -f /dev/null"),
    );
    expect(late.stdout).toMatch(/h1: timed out\n.*after 2 s.*\n +begun/);
    await expect.poll(() => processesOf(hosts[0]), soon).not.toMatch(/tail|sleep/);

    const run = start("exec", ...on("h1", "h2"), "--parallel", "1", "--", "tail -f /dev/null");
    await expect.poll(() => processesOf(hosts[0]), soon).toContain("tail");
    expect((await exits(1, pressCtrlC(run))).stdout).toMatch(/h1: interrupted\n(.*\n)?h2: not run/);
    await expect.poll(() => processesOf(hosts[0]), soon).not.toMatch(/tail|sleep/);
  });

  test("a Mac ends the command when the controller is killed", async () => {
    const [mac] = fleet.macs;
    const run = start("exec", ...on("m1"), "--", "sh", "-c", "echo $$ >running; exec tail -f /dev/null");
    const command = () => read(mac, 'ps -p "$(cat ~/running)" -o command= || true');
    await expect.poll(command, soon).toContain("tail");
    process.kill(-run.child.pid, "SIGKILL");
    await expect.poll(command, soon).toBe("");
  });
});

describe("logs", () => {
  const log = (host, text, folder = "~/.hermes") =>
    read(host, sh`printf '%s,000 INFO %b\\n' "$(date '+%Y-%m-%d %H:%M:%S')" ${text} >>` + `${folder}/logs/agent.log`);

  test("merges hosts in different time zones, labelled and redacted", async () => {
    const { project, hosts, macs } = fleet;
    const write = (host, folder, ...lines) => read(host, sh`printf '%s\\n' ${lines} >>` + `${folder}/logs/agent.log`);
    await hosts[1].root("rm -f /etc/localtime; sed -i '1i export TZ=EAST-2' /home/agent/.bashrc");
    await write(
      hosts[0],
      "~/.hermes",
      "2020-01-01 10:00:01,000 first",
      "2020-01-01 10:00:04,000 fourth",
      "  its trace",
    );
    await write(hosts[1], "~/.hermes", `2020-01-01 12:00:02,000 second ${apiKey} \x1b]0;title\x07`);
    await write(hosts[0], "~/.hermes/profiles/work", "2020-01-01 10:00:03,000 third");
    await read(macs[0], "echo '2020-01-01T10:00:05Z fifth' >>~/.hermes-fleet/logs/gateway.log");

    const { stdout } = await exits(0, project.fleet("logs"));
    expect(stdout.replace(/ +\|/g, " |").split("\n").slice(0, 6)).toEqual([
      "2020-01-01T10:00:01.000Z h1 | first",
      "2020-01-01T10:00:02.000Z h2 | second [redacted] \\u001b]0;title\\u0007",
      "2020-01-01T10:00:03.000Z h1/work | third",
      "2020-01-01T10:00:04.000Z h1 | fourth",
      "2020-01-01T10:00:04.000Z h1 |   its trace",
      "2020-01-01T10:00:05.000Z m1 service | fifth",
    ]);
    expect(stdout).toMatch(/h1 service +\| Started/);

    const { json } = await exits(0, project.json("logs", "--profile", "work"));
    expect(new Set(json.lines.map(({ host, profile }) => `${host}/${profile}`))).toEqual(new Set(["h1/work"]));
    expect((await project.json("logs", "-n", "1", ...on("h1", "h2"))).json.lines).toHaveLength(2);
    expect((await exits(1, project.fleet("logs", "--profile", "wrok"))).stderr).toContain("profile named wrok");
  });

  test("follows through a rotation, a new secret and an absence, and leaves nothing running", async () => {
    const { project, hosts, macs } = fleet;
    await log(macs[0], "earlier");
    await hosts[1].powerOff();
    const idle = await processesOf(hosts[0]);
    const run = start("logs", "-f");
    const absent = await Promise.all([project.fleet("logs"), project.fleet("exec", "--", "true")]);
    expect(absent).toMatchObject([
      { code: 1, stdout: expect.stringContaining("fourth"), stderr: expect.stringContaining("h2: Could not connect") },
      { code: 1, stdout: expect.stringMatching(/h1: ok\nh2: unreachable/) },
    ]);
    await expect.poll(() => run.result.stderr, soon).toContain("h2: Could not connect");
    await expect.poll(() => run.result.stdout, soon).toMatch(/fourth[^]*fifth/);

    for (const host of [hosts[0], macs[0]]) {
      await read(host, "echo LATER_TOKEN=made-while-following >>~/.hermes/.env");
      await log(host, `before ${host.name} made-while-following`);
      await read(host, "cd ~/.hermes/logs; echo last words >>agent.log; mv agent.log agent.log.1");
      await log(host, `after ${host.name}`);
    }
    await read(hosts[0], "echo crashed | systemd-cat -t hermes-fleet-gateway");
    await hosts[1].powerOn();
    const once = ["before h1 [redacted]", "after h1", "before m1 [redacted]", "after m1", "crashed", "second"];
    const counts = (texts) => texts.map((text) => run.result.stdout.split(text).length - 1);
    await expect.poll(() => counts([...once, "last words"]), soon).toEqual([...once.map(() => 1), 2]);

    await pressCtrlC(run);
    await expect.poll(() => processesOf(hosts[0]), soon).toBe(idle);
  });
});

describe("doctor --host", () => {
  const stacksOf = ({ checks }) => checks.filter(({ topic }) => topic === "stacks");

  test("adds Hermes's doctor and the last errors, and does not signal 0.19", async () => {
    const { project, hosts, macs } = fleet;
    await expect.poll(() => read(hosts[1], "cat ~/.hermes/gateway.pid || true"), soon).toContain("pid");
    await read(hosts[0], sh`echo ${`2020-01-01 10:00:00,000 ERROR refused ${apiKey}`} >~/.hermes/logs/errors.log`);
    const runs = () => Promise.all([runOf(hosts[0]), gatewayRunOf(macs[0])]);
    const before = await runs();

    const { hosts: found, stdout } = await exits(0, project.json("doctor", ...on("h1", "m1")));
    expect(stdout).toContain("ERROR refused [redacted]");
    for (const host of [found.h1, found.m1]) {
      expect(host.checks.find(({ topic }) => topic === "hermes doctor").output).toContain("no command 'doctor'");
      expect(stacksOf(host)[0].text).toContain("not asked for");
    }
    expect(await runs()).toEqual(before);
  });

  test("shows where a later release hangs, and leaves it running", async () => {
    const { project, hosts } = fleet;
    const host = hosts[1];
    await patchHermes(
      host,
      "gateway.py",
      '        self.report(gateway_state="running")\n        self.beat()\n',
      `        import faulthandler
        faulthandler.register(signal.SIGUSR2, open(f"{self.home}/logs/gateway_faulthandler.log", "a"))
        self.report(gateway_state="running", code_version="0.21.5")
        self.beat()
        os.utime(f"{self.home}/state/gateway.heartbeat", (0, time.time() - 600))
        def stuck_here():
            sys.exit(signal.sigwait(EXIT_CODES) and 0)
        stuck_here()
`,
    );
    await read(host, "systemctl --user restart hermes-fleet-gateway");
    await expect.poll(() => read(host, "find ~/.hermes/state -type f -mmin +5"), soon).toContain("heartbeat");
    const before = await runOf(host);
    const { stdout } = await exits(2, project.fleet("doctor", ...on("h2")));
    expect(stdout).toMatch(/\[problem\] gateway: .* is hung[^]*stacks: of process \d+[^]*in stuck_here/);
    expect(await runOf(host)).toBe(before);
  });
});

describe("hermes", () => {
  const echo = `    if args[:1] == ["echo"]:
        print(__import__("json").dumps([args[1:], sys.stdin.isatty(), "TEST_API_KEY" in os.environ]))
        sys.exit(42)
    elif args == ["wait"]:
        print("waiting", flush=True)
        __import__("time").sleep(600)
    elif args == ["--version"]:`;
  const words = ["two words", "it's", '"', "$HOME", "`id`", "a\nb\n", "", "100%s\\n", "é!", "--", "--help"];

  test("arguments arrive exactly, the exit code is ours, and a terminal is passed on", async () => {
    const { project, hosts, macs } = fleet;
    for (const host of [hosts[0], macs[0]]) {
      await patchHermes(host, "main.py", '    if args == ["--version"]:', echo);
      const { stdout } = await exits(42, project.fleet("hermes", host.name, "--", "echo", ...words));
      expect(JSON.parse(stdout)).toEqual([words, false, false]);
    }
    // `script` gives its command a terminal.
    const onTerminal = project.start("script", ["-qec", sh`${cli} hermes h1 -- echo`, "/dev/null"]).finished;
    expect((await exits(42, onTerminal)).stdout).toContain("[[], true, false]");
    expect((await exits(1, project.fleet("hermes", "h1", "update"))).stderr).toContain(
      "hermes-fleet manages this host",
    );
    expect((await exits(1, project.fleet("hermes", "h*", "echo"))).stderr).toContain("matches 2 hosts");
  });

  test("takes only a trusted key, which the repository may hold, and forwards a port through a jump host", async () => {
    const { project, lab } = fleet;
    const own = join(lab.dir, "known_hosts");
    const keys = readFileSync(own, "utf8");
    const config = readFileSync(fleet.sshConfig, "utf8");
    writeFileSync(own, "");
    try {
      expect((await exits(1, project.fleet("hermes", "h1", "echo"))).stderr).toContain("is not in known_hosts");
      expect(topics((await project.json("doctor", ...on("h1"))).hosts.h1.checks, "problem")).toEqual(["host key"]);
      project.write("known_hosts", keys);
      project.write("ssh_config", `Host h1\nProxyJump h2\nHost *\n${config}`);
      const port = await freePort();
      const run = start("hermes", "h1", "-L", `${port}:22`, "--", "wait");
      await expect.poll(() => run.result.output, soon).toBe("waiting\n");
      const socket = connect(port, "127.0.0.1");
      expect(String(await once(socket, "data"))).toMatch(/^SSH-2\.0/);
      socket.destroy();
      await pressCtrlC(run);
    } finally {
      writeFileSync(own, keys);
      project.write("ssh_config", config);
      rmSync(join(project.root, "known_hosts"), { force: true });
    }
  });

  test("runs on this machine too, without the operator's secrets", async () => {
    const { project } = fleet;
    const home = join(project.root, "home");
    project.write("home/.local/bin/hermes", `#!/bin/sh\nprintf '<%s>' "$@" "$TEST_API_KEY"; exit 42\n`);
    await exits(0, project.start("chmod", ["+x", `${home}/.local/bin/hermes`]).finished);
    const here = { ssh: "local", user: userInfo().username, home, platform: `linux-${process.arch}` };
    const declared = project.inventory;
    project.declare({ ...declared, hosts: { here } });
    const run = project.start("env", [`HOME=${home}`, cli, "hermes", "here", "--", ...words]).finished;
    expect((await exits(42, run).finally(() => project.declare(declared))).stdout).toBe(
      [...words, ""].map((word) => `<${word}>`).join(""),
    );
  });
});
