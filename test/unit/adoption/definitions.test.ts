import { expect, test } from "vitest";
import { environmentNote, parseDefinitions } from "../../../src/converge/adoption/definitions.js";

const linux = { platform: "linux-x64", user: "ada", home: "/home/ada" } as const;
const mac = { platform: "darwin-arm64", user: "ada", home: "/Users/ada" } as const;
const own = "/home/ada/.config/systemd/user/bot.service";
const system = "/etc/systemd/system/bot.service";
const run = "ExecStart=/opt/bin/hermes gateway run";
const read = (path, lines) =>
  parseDefinitions([`file ${path}`, ...lines.map((line) => `text ${line}`)].join("\n"), linux);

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
  { when: "may get its home from a file", lines: [run, "EnvironmentFile=/etc/bot"], serves: [undefined] },
  { when: "runs it on another machine", lines: ["ExecStart=/bin/ssh far hermes gateway run"], serves: [undefined] },
  { when: "is another account's", path: system, lines: [run, "User=bob"], serves: [undefined] },
  { when: "is a system unit of this account", path: system, lines: [run, "User=ada"], serves: ["/home/ada/.hermes"] },
  { when: "only asks for the status", lines: ["ExecStart=/opt/bin/hermes gateway status"], serves: [] },
  { when: "has the command commented out", lines: [`# ${run}`, "ExecStart=/bin/true"], serves: [] },
])("a unit that $when serves $serves", ({ path = own, lines, serves }) => {
  expect(read(path, lines).map(({ folder }) => folder)).toEqual(serves);
});

test("a plist that runs the gateway behind osascript is recognised under any label", () => {
  const script = 'ObjC.import("stdlib"); $.system("exec /h/bin/hermes --profile x gateway run --external-supervisor")';
  const plist = { Label: "net.example.bot", ProgramArguments: ["/usr/bin/osascript", "-e", script] };
  const output = `file /Users/ada/Library/LaunchAgents/a.plist\ntext ${JSON.stringify(plist)}\nloaded gui\nstate MainPID=7\n`;
  expect(parseDefinitions(output, mac)).toMatchObject([
    { name: "net.example.bot", folder: "/Users/ada/.hermes/profiles/x", upIn: ["gui"], pid: 7 },
  ]);
});

test("variables that a person added to a unit are named, without their values", () => {
  const [note] = read(own, [run, "Environment=PATH=/bin BOT_TOKEN=hunter2"]).flatMap(environmentNote);
  expect(note).toContain("gives its gateway BOT_TOKEN, which");
  expect(note).not.toContain("hunter2");
});
