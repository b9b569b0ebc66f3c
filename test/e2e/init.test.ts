import { afterAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startMac } from "../lab/mac/index.js";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";
import { closedPort, SshBench, user } from "../support/sshd.js";

const bench = new SshBench();
const server = await bench.sshd();
afterAll(() => bench.stop());

function emptyFolder() {
  const folder = new Folder();
  onTestFinished(() => folder.remove());
  return folder;
}

const hostsIn = (folder) => parse(folder.read("inventory/fleet.yaml")).hosts;

test("with no terminal and no host it writes an example that works once uncommented, and overwrites nothing", async () => {
  const folder = emptyFolder();
  folder.write(".gitignore", "node_modules\n");
  expect((await exits(0, folder.fleet("init"))).stdout).toContain("add state/ to your .gitignore");
  expect(folder.read(".gitignore")).toBe("node_modules\n");
  expect((await exits(0, folder.json("check"))).hosts).toEqual({});

  const example = folder.read("inventory/fleet.yaml");
  const uncommented = example.replace("hosts: {}\n", "").replace(/^( *)# (?= *\w+:( |$))/gm, "$1");
  folder.write("inventory/fleet.yaml", uncommented);
  expect((await exits(0, folder.json("check"))).hosts).toHaveProperty("box1");
  await exits(0, folder.fleet("init"));
  expect((await exits(1, folder.fleet("init", "--ssh", "local"))).stderr).toContain("has an inventory already");
  expect(folder.read("inventory/fleet.yaml")).toBe(uncommented);
});

test("on a terminal it asks for the host, and then whether to trust its key", async () => {
  const folder = emptyFolder();
  const { sshConfig } = bench.route({ port: server.port });
  const relay = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)";
  const init = `python3 -c '${relay}' ${checkout}bin/hermes-fleet.js init --ssh-config ${sshConfig}`;
  const once = (text, answer) => `until grep -qs '${text}' .screen; do sleep 0.1; done; echo ${answer}`;
  await exits(0, folder.run("sh", "-c", `{ ${once("First host", "box")}; ${once("y/N", "y")}; } | ${init} >.screen`));

  expect(folder.read(".screen")).toContain(server.hostKey.fingerprint);
  expect(folder.read("known_hosts")).toBe(`${server.known}\n`);
  const platform = `${process.platform}-${process.arch}`;
  expect(hostsIn(folder)).toEqual({ box: { ssh: "box", user, platform, home: server.home } });
});

test.each([
  { when: "the key is unknown and nobody can be asked", port: server.port, flags: [], says: "add --yes" },
  { when: "the host is off", port: await closedPort(), flags: [], says: "Could not connect" },
  { when: "a version has no source", port: server.port, flags: ["--hermes", "0.18.2"], says: "add --commit" },
  { when: "a commit is cut short", port: server.port, flags: ["--commit", "3ef6bbd"], says: "40 hex digits" },
  { when: "workflows would lose their state", port: server.port, flags: ["--github"], says: "add --backend" },
])("it writes nothing when $when", async ({ port, flags, says }) => {
  const folder = emptyFolder();
  const { sshConfig } = bench.route({ port });
  const { stderr } = await exits(1, folder.fleet("init", "--ssh", "box", "--ssh-config", sshConfig, ...flags));
  expect(stderr).toContain(says);
  expect(folder.files()).toEqual([]);
});

test("a Mac gets the domain in which it can start, and the preview names what needs a person", async () => {
  const mac = await startMac({ consoleLogin: false, rosetta: true, developerTools: false, mirror: false });
  onTestFinished(() => mac.stop());
  const [headless, desktop] = [emptyFolder(), emptyFolder()];
  const flags = ["--ssh", mac.name, "--admin", mac.admin, "--ssh-config", mac.sshConfig];
  const entry = { ssh: mac.name, user: mac.user, admin: mac.admin, platform: "darwin-arm64" };
  await exits(0, headless.fleet("init", ...flags));
  expect(hostsIn(headless)).toEqual({ mac: { ...entry, domain: "system" } });
  await mac.login();
  await exits(0, desktop.fleet("init", ...flags));
  expect(hostsIn(desktop)).toEqual({ mac: { ...entry, domain: "gui" } });

  desktop.edit({ "hosts.newcomer": { ...entry, user: "grace" } });
  const { hosts } = await exits(1, desktop.json("preview"));
  expect(hosts.mac.problem).toContain("xcode-select --install");
  expect(hosts.newcomer.problem).toContain("add a standard user grace under System Settings");
});
