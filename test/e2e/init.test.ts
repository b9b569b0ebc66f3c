import { afterAll, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startMac } from "../lab/mac/index.js";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";
import { makeUpstream, upstreamAt } from "../support/repository.js";
import { closedPort, SshBench, user } from "../support/sshd.js";

const bench = new SshBench();
const server = await bench.sshd();
const upstream = new Folder();
const commits = makeUpstream(upstream.root);
const offline = `git://127.0.0.1:${await closedPort()}/hermes-agent.git`;
afterAll(async () => {
  upstream.remove();
  await bench.stop();
});

function emptyFolder(url = `file://${upstream.root}`) {
  const folder = new Folder(upstreamAt(url));
  onTestFinished(() => folder.remove());
  return folder;
}

const hostsIn = (folder) => parse(folder.read("inventory/fleet.yaml")).hosts;

test("with no terminal and no host it writes an example that works once uncommented, and overwrites nothing", async () => {
  const folder = emptyFolder();
  folder.write(".gitignore", "node_modules\n");
  folder.write(".npmrc", "audit=false\n");
  const { stdout } = await exits(0, folder.fleet("init"));
  expect(stdout).toContain("add state/ to your .gitignore");
  expect(stdout).toContain("add allow-git=all to your .npmrc");
  expect(folder.read(".npmrc")).toBe("audit=false\n");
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

const builtIn = { version: "0.19.0", commit: "3ef6bbd201263d354fd83ec55b3c306ded2eb72a" };

test.each([
  {
    when: "upstream has a later series too",
    flags: [],
    hermes: { version: "0.22.10", commit: commits.backport, branch: "release/0.22" },
    says: /pinned Hermes 0.22.10, the newest release that hermes-fleet supports/,
  },
  { when: "given a version", flags: ["--hermes", "0.23.0"], hermes: { version: "0.23.0", commit: commits.next } },
  { when: "given a tag", flags: ["--hermes", "v0.22.9"], hermes: { version: "0.22.9", commit: commits.second } },
  { when: "given a commit", flags: ["--commit", commits.first], hermes: { version: "0.22.2", commit: commits.first } },
  { when: "given --pypi", flags: ["--pypi"], hermes: { version: "0.19.0", method: "pypi" }, says: /last release/ },
  {
    when: "offline",
    url: offline,
    flags: [],
    hermes: builtIn,
    says: /pinned Hermes 0.19.0, an older release[^]*git could not read[^]*hermes-fleet pin/,
  },
  {
    when: "offline, given a commit",
    url: offline,
    flags: ["--commit", commits.dated],
    hermes: { version: "0.19.0", commit: commits.dated },
    says: /took the commit to be Hermes 0.19.0/,
  },
  {
    when: "offline, given both",
    url: offline,
    flags: ["--hermes", "0.22.2", "--commit", commits.first],
    hermes: { version: "0.22.2", commit: commits.first },
  },
])("it pins $hermes.version when $when", async ({ url, flags, hermes, says = /^wrote/ }) => {
  const folder = emptyFolder(url);
  expect((await exits(0, folder.fleet("init", ...flags))).stdout).toMatch(says);
  expect(parse(folder.read("inventory/fleet.yaml")).defaults.hermes).toEqual(hermes);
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

test("add detects a further host, keeps the file's comments, and takes no name twice or role that is not there", async () => {
  const folder = emptyFolder();
  const { sshConfig } = bench.route({ port: server.port });
  await exits(0, folder.fleet("init", "--ssh-config", sshConfig));
  const before = `${folder.read("inventory/fleet.yaml")}# Ours.\nroles: { engineer: {} }\n`;
  folder.write("inventory/fleet.yaml", before);
  expect((await exits(1, folder.fleet("add", "box", "--role", "enginer", "--yes"))).stderr).toContain("engineer");
  expect(folder.read("inventory/fleet.yaml")).toBe(before);

  await exits(0, folder.fleet("add", "box", "--role", "engineer", "--yes"));
  const platform = `${process.platform}-${process.arch}`;
  expect(hostsIn(folder)).toEqual({ box: { ssh: "box", user, platform, home: server.home, roles: ["engineer"] } });
  expect(folder.read("known_hosts")).toBe(`${server.known}\n`);
  expect(folder.read("inventory/fleet.yaml")).toContain("# Ours.\n");
  expect((await exits(1, folder.fleet("add", "box", "--yes"))).stderr).toContain("--name");
});

test.each([
  { when: "the key is unknown and nobody can be asked", port: server.port, flags: [], says: "add --yes" },
  { when: "the host is off", port: await closedPort(), flags: [], says: "Could not connect" },
  { when: "a version has no tag", port: server.port, flags: ["--hermes", "0.18.2"], says: /"v0.18.2"[^]*add --commit/ },
  {
    when: "a commit is unknown",
    port: server.port,
    flags: ["--commit", "c".repeat(40)],
    says: /c{40}[^]*add --hermes/,
  },
  { when: "a commit is cut short", port: server.port, flags: ["--commit", "3ef6bbd"], says: "40 hex digits" },
  { when: "workflows would lose their state", port: server.port, flags: ["--github"], says: "add --backend" },
])("it writes nothing when $when", async ({ port, flags, says }) => {
  const folder = emptyFolder();
  const { sshConfig } = bench.route({ port });
  const { stderr } = await exits(1, folder.fleet("init", "--ssh", "box", "--ssh-config", sshConfig, ...flags));
  expect(stderr).toMatch(says);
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
