import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { definitionsProbe, doubtNote, parseDefinitions } from "../../../components/adoption/host/definitions.js";
import { idleRole, rivalsOf } from "../../../components/adoption/host/rivals.js";
import { lackNotes } from "../../../components/adoption/host/surroundings.js";
import { gatewayFor } from "../../../src/operations/scan/gateway.js";
import { project } from "../inventory/project.js";

const linux = { platform: "linux-x64", user: "ada", home: "/home/ada" } as const;
const mac = { platform: "darwin-arm64", user: "ada", home: "/Users/ada" } as const;
const own = "/home/ada/.config/systemd/user/bot.service";
const system = "/etc/systemd/system/bot.service";
const run = "ExecStart=/opt/bin/hermes gateway run";
/** `found` is what the host says beside the unit's text. */
const read = (path, lines, found = []) =>
  parseDefinitions([`file ${path}`, ...lines.map((line) => `text ${line}`), ...found].join("\n"), linux);

test.each([
  { when: "names no home", lines: [run], serves: ["/home/ada/.hermes"] },
  { when: "quotes each word", lines: ['ExecStart="/h/bin/hermes" "gateway" "run"'], serves: ["/home/ada/.hermes"] },
  {
    when: "runs PM's launcher",
    lines: [
      'ExecStart="/h/hermes-agent/.hermes/bin/hermes" "--profile" "x" "gateway" "run"',
      "Environment=HERMES_HOME=/h/profiles/x",
    ],
    serves: ["/h/profiles/x"],
  },
  { when: "has a space in its home", lines: [run, 'Environment=A=1 "HERMES_HOME=/a b/"'], serves: ["/a b"] },
  { when: "says %h", lines: [run, "Environment=HERMES_HOME=%h/bot"], serves: ["/home/ada/bot"] },
  { when: "has a drop-in", lines: [run, "Environment=HERMES_HOME=/a", "Environment=HERMES_HOME=/b"], serves: ["/b"] },
  { when: "picks a profile", lines: ["ExecStart=hermes -p x \\", "gateway"], serves: ["/home/ada/.hermes/profiles/x"] },
  { when: "reads a file that names no home", lines: [run, "EnvironmentFile=/etc/bot"], serves: ["/home/ada/.hermes"] },
  {
    when: "reads a file that names one",
    lines: [run, "Environment=HERMES_HOME=/a"],
    found: ['home "/b"'],
    serves: ["/b"],
  },
  { when: "reads a file that we cannot", lines: [run], found: ["unread /etc/bot"], serves: [undefined] },
  {
    when: "runs the module",
    lines: ["ExecStart=/v/bin/python -m hermes_cli.main gateway run --replace"],
    serves: ["/home/ada/.hermes"],
  },
  {
    when: "runs a script",
    lines: ["ExecStart=/home/ada/go"],
    found: ["script exec hermes gateway >log"],
    serves: ["/home/ada/.hermes"],
  },
  {
    when: "runs a script that sets the home",
    lines: ["ExecStart=/home/ada/go"],
    found: ['script export HERMES_HOME="$HOME/b"', "script hermes gateway run"],
    serves: ["/home/ada/b"],
  },
  {
    when: "runs a script that works it out",
    lines: ["ExecStart=/home/ada/go"],
    found: ["script HERMES_HOME=$1 hermes gateway run"],
    serves: [undefined],
  },
  { when: "only follows the log", lines: ["ExecStart=/opt/bin/hermes logs gateway -f"], serves: [] },
  { when: "runs another program's gateway", lines: ["ExecStart=/opt/hermes-tools/bridge gateway run"], serves: [] },
  { when: "runs it on another machine", lines: ["ExecStart=/bin/ssh far hermes gateway run"], serves: [undefined] },
  { when: "is another account's", path: system, lines: [run, "User=bob"], serves: [undefined] },
  { when: "is a system unit of this account", path: system, lines: [run, "User=ada"], serves: ["/home/ada/.hermes"] },
  { when: "only asks for the status", lines: ["ExecStart=/opt/bin/hermes gateway status"], serves: [] },
  { when: "has the command commented out", lines: [`# ${run}`, "ExecStart=/bin/true"], serves: [] },
])("a unit that $when serves $serves", ({ path = own, lines, found, serves }) => {
  expect(read(path, lines, found).map(({ folder }) => folder)).toEqual(serves);
});

test("a plist that runs the gateway behind osascript is recognised under any label", () => {
  const script = 'ObjC.import("stdlib"); $.system("exec /h/bin/hermes --profile x gateway run --external-supervisor")';
  const plist = { Label: "net.example.bot", ProgramArguments: ["/usr/bin/osascript", "-e", script] };
  const output = `file /Users/ada/Library/LaunchAgents/a.plist\ntext ${JSON.stringify(plist)}\nloaded gui\nstate MainPID=7\n`;
  expect(parseDefinitions(output, mac)).toMatchObject([
    { name: "net.example.bot", folder: "/Users/ada/.hermes/profiles/x", upIn: ["gui"], pid: 7 },
  ]);
});

test.each([
  ["@reboot ~/venv/bin/hermes gateway run >log 2>&1", true],
  ["@reboot sleep 9; $HOME/start", true],
  ["*/5 * * * * pgrep -f 'hermes gateway run' || ~/start", true],
  ["*/5 * * * * pgrep -f 'hermes gateway run' || echo down", false],
  ["# @reboot hermes gateway run", false],
  ["HERMES_HOME=/srv/other\n@reboot hermes gateway run", false],
  ["0 9 * * * hermes gateway status", false],
])("the crontab %j is a rival: %s", (lines, isRival) => {
  const home = project({ lines: `${lines}\n`, start: "exec hermes gateway run\n" });
  const machine = { ...linux, home };
  const { script } = definitionsProbe(machine);
  const input = `crontab() { cat ~/lines; }\n${script}`;
  const listed = execFileSync("/bin/sh", { input, env: { ...process.env, HOME: home }, stdio: "pipe" }).toString();
  const observed = { output: (asked) => (asked === script ? listed : "") };
  const rivals = rivalsOf(idleRole(`${home}/.hermes`), [], { observed, machine });
  expect(rivals.map(({ supervisor }) => supervisor)).toEqual(isRival ? ["the crontab"] : []);
});

test("a plist's PATH is carried over by scan, and named if ours would lack it", () => {
  const EnvironmentVariables = { PATH: "/Users/ada/.nvm/bin:/usr/bin:/bin" };
  const plist = { ProgramArguments: ["/opt/bin/hermes", "gateway", "run"], EnvironmentVariables };
  const found = parseDefinitions(`file /Users/ada/Library/LaunchAgents/a.plist\ntext ${JSON.stringify(plist)}`, mac);
  expect(lackNotes(found[0], "", mac.home)).toEqual([expect.stringContaining("/Users/ada/.nvm/bin on its PATH")]);
  expect(gatewayFor(found, mac)).toEqual({
    gateway: { environment: { PATH: expect.stringContaining(":/Users/ada/.nvm/bin:") } },
    notes: [],
  });
});

test("a home that cannot be told is said so", () => {
  expect(read(own, [run], ["unread /etc/bot"]).flatMap(doubtNote)).toEqual([
    expect.stringMatching(/cannot be told: \/etc\/bot cannot be read/),
  ]);
});

const surrounded = () =>
  read(own, [
    "[Service]",
    "ExecStart=/home/ada/venv/bin/hermes gateway run",
    "Environment=PATH=/home/ada/venv/bin:%h/.nvm/current/bin:/usr/bin BOT_TOKEN=hunter2 HTTPS_PROXY=http://proxy:3128",
    "Restart=always",
    "ProtectSystem=strict",
    "ReadWritePaths=%h/a",
    "ReadWritePaths=%h/b",
  ]);

test("what our service would lack is named, without any value", () => {
  const notes = lackNotes(surrounded()[0], "Environment=HTTPS_PROXY=x\nReadWritePaths=y", linux.home);
  expect(notes.map((note) => /gateway (.*), which/.exec(note)[1])).toEqual([
    "BOT_TOKEN",
    "/home/ada/.nvm/current/bin on its PATH",
    "ProtectSystem",
  ]);
  expect(notes.join()).not.toContain("hunter2");
});

test("scan carries the folders, proxies and hardening over, and names what it leaves", () => {
  expect(gatewayFor(surrounded(), linux)).toEqual({
    gateway: {
      environment: {
        PATH: expect.stringMatching(/^\/home\/ada\/.local\/bin:\/home\/ada\/.nvm\/current\/bin:\/usr/),
        HTTPS_PROXY: "http://proxy:3128",
      },
      systemd: { Service: { ProtectSystem: "strict", ReadWritePaths: "%h/a %h/b" } },
    },
    notes: [expect.stringContaining("BOT_TOKEN")],
  });
});
