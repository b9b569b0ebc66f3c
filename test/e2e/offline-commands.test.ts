import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterEach, beforeEach, expect, test } from "vitest";
import { exits } from "../support/fleet.js";
import { checkout, Project } from "../support/project.js";

const bin = join(checkout, "bin/hermes-fleet.js");
// Nothing listens there, so a command that connected would not end as these expect.
const host = { ssh: "ssh://agent@127.0.0.1:1", platform: "linux-x64", hermes: { version: "0.19.0", method: "pypi" } };
let project;

beforeEach(() => void (project = new Project()));
afterEach(() => project.remove());

test("the example inventory passes check and render from a subfolder, with no secrets and no network", async () => {
  const offline = (...args) =>
    promisify(execFile)("unshare", ["--net", "--map-root-user", process.execPath, bin, ...args], {
      cwd: join(checkout, "stacks"),
      env: { PATH: process.env.PATH },
    });
  expect((await offline("check")).stdout).toContain("The inventory is valid");
  await offline("render", project.root);
  expect(readFileSync(join(project.root, "box1/.hermes/.env"), "utf8")).toContain(
    "environment variable OPENROUTER_API_KEY",
  );
});

test("render replaces its own earlier output, and nothing else", async () => {
  project.declare({ hosts: { box: { ...host, env: { A: "1" } } } });
  await exits(0, project.fleet("render", "out"));
  project.declare({ hosts: { box: host } });
  await exits(0, project.fleet("render", "out"));
  expect(existsSync(join(project.root, "out/box/.hermes/.env"))).toBe(false);

  project.write("mine/box/notes.txt", "keep");
  expect((await exits(1, project.fleet("render", "mine"))).stderr).toContain("files that render did not write");
  expect(existsSync(join(project.root, "mine/box/notes.txt"))).toBe(true);
});

test.each(["check", "drift", "up"])("%s refuses a wrong inventory with every problem at once", async (command) => {
  project.declare({
    hosts: { a: { ...host, canery: true }, b: { ...host, ssh: "agent@localhost", platform: "linux-x86" } },
  });
  const { json, stderr } = await exits(1, project.json(command));
  expect(json).toMatchObject({
    version: 1,
    error: { problems: [{ key: "hosts.a.canery" }, { key: "hosts.b.platform" }] },
  });
  expect(stderr).toMatch(/^inventory\/fleet.yaml:\d+: hosts.a.canery: .*did you mean "canary"/m);
});

test("env keeps the operator's own passphrase out of its output, and supplies one only if there is none", async () => {
  project.declare({ hosts: { box: host } });
  project.env.PULUMI_CONFIG_PASSPHRASE = undefined;
  expect((await exits(0, project.fleet("env"))).stdout).toContain("export PULUMI_CONFIG_PASSPHRASE=''\n");
  project.env.PULUMI_CONFIG_PASSPHRASE = "mine";
  expect((await exits(0, project.fleet("env"))).stdout).not.toContain("PASSPHRASE");
});

test("on a terminal, progress is drawn in place", async () => {
  project.declare({ hosts: { box: host } });
  Object.assign(project.env, { CI: undefined, TERM: "xterm" });
  const { stdout } = await exits(
    1,
    project.start("script", ["-qec", `stty cols 100 rows 30; ${bin} up --yes`, "/dev/null"]).finished,
  );
  expect(stdout).toContain("\u001b[2K");
  expect(stdout).toMatch(/box: unreachable[^]*1 unreachable/);
});
