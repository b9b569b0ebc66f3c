// Installers in a rollout, through the real engine and the stand-in for the command plugin. Each test continues the last.
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exits, read, useFleet } from "../support/fleet.js";
import { noting, runsOn, withCommandPlugin } from "../support/installers.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 2, env: { ...withCommandPlugin, PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
const pulumiUp = (...flags) => fleet.project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux", ...flags);

function run(code, ...args) {
  fleet.project.declare();
  return exits(code, fleet.project.json(...args));
}

test("a project without the package is told what to install, once it declares an installer", async () => {
  const { project } = fleet;
  const scope = join(project.root, "node_modules/@pulumi");
  const link = (name) => symlinkSync(join(checkout, "node_modules/@pulumi", name), join(scope, name));
  rmSync(scope);
  mkdirSync(scope);
  link("pulumi");
  await run(0, "preview");
  project.inventory.hosts.h1.installers = { tool: noting("tool") };
  expect((await run(1, "preview")).output).toContain("npm install @pulumi/command");
  link("command");
});

test("a canary's failed installer keeps Hermes from it, and holds the others back", async () => {
  const { project, hosts } = fleet;
  project.inventory.defaults.installers = { tool: noting("tool", { when: "before" }), late: noting("late") };
  Object.assign(project.inventory.hosts.h1, {
    canary: true,
    installers: { tool: { create: "echo no mirror; false" } },
  });
  expect((await run(1, "up", "--yes")).hosts).toMatchObject({
    h1: { status: "failed", problem: expect.stringContaining("no mirror") },
    h2: { status: "skipped" },
  });
  expect(await read(hosts[0], "ls -d .hermes 2>/dev/null; true")).toBe("");
  expect(await runsOn(hosts[1])).toEqual([]);
});

test("a laptop that is away fails nothing and catches up, while a held host is left alone", async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts = { h1: { ssh: "h1" }, h2: { ssh: "h2", mayBeAway: true } };
  await hosts[1].powerOff();
  expect((await run(0, "up", "--yes")).hosts).toMatchObject({ h1: { status: "changed" }, h2: { status: "away" } });
  expect(await runsOn(hosts[0])).toEqual(["create tool", "create late with Hermes"]);

  await hosts[1].powerOn();
  await run(0, "stop", "--host", "h1");
  await read(hosts[0], "rm tool late");
  expect((await run(0, "up", "--yes")).hosts).toMatchObject({ h1: { status: "held" }, h2: { status: "changed" } });
  expect(await Promise.all(hosts.map(runsOn))).toEqual([[], ["create tool", "create late with Hermes"]]);
  await run(0, "start", "--host", "h1");
});

test("a preview names each run and removal, and makes none", async () => {
  const { project, hosts } = fleet;
  project.inventory.hosts.h2.installers = { late: null };
  const { h1, h2 } = (await run(0, "preview")).hosts;
  expect(h1.changes.map(({ item }) => item).sort()).toEqual(["installer late", "installer tool"]);
  expect(h2.changes).toMatchObject([{ item: "installer late", action: "remove" }]);
  expect(await Promise.all(hosts.map(runsOn))).toEqual([[], []]);
});

test("a host that leaves loses them in reverse order, and a rename deletes nothing", async () => {
  const { project, hosts } = fleet;
  Object.assign(project.inventory, { hosts: { renamed: { ssh: "h1" } }, removed: ["h2"] });
  await run(0, "up", "--yes");
  expect(await Promise.all(hosts.map(runsOn))).toEqual([
    ["create tool with Hermes", "create late with Hermes"],
    ["delete late with Hermes", "delete tool"],
  ]);
});

test("nor does a replacement or a move between stacks, and then nothing is left to do", async () => {
  const { project, hosts } = fleet;
  expect((await exits(0, pulumiUp("--replace", "**::renamed/tool"))).output).toContain("1 replaced");
  await exits(0, pulumiUp("--expect-no-changes"));
  project.write("stacks/Pulumi.other.yaml", "config:\n  hermes-fleet:hosts: [renamed]\n");
  expect((await run(0, "preview")).hosts.renamed).toMatchObject({ status: "unchanged", changes: [] });
  await run(0, "up", "--yes");
  expect(await runsOn(hosts[0])).toEqual([]);
});

test("retiring a host runs the deletes, and takes the commands out of the state", async () => {
  const { project, hosts } = fleet;
  const { renamed } = (await run(0, "retire", "renamed", "--yes", "--to", `${project.root}/retired`)).hosts;
  expect(renamed.done).toContain("dropped it from stack other");
  expect(await runsOn(hosts[0])).toEqual(["delete late", "delete tool"]);
  expect((await exits(0, project.pulumi("stack", "export", "--stack", "other"))).stdout).not.toContain("::renamed");
});

test("Installer and Files work in a program of the user's own, and keep Pulumi's secrets", async () => {
  const { project, hosts, lab } = fleet;
  const secret = "pulumi-marker-93d0c7";
  project.write(
    "stacks/index.js",
    `import * as pulumi from "@pulumi/pulumi";
     import { Files, Installer } from "hermes-fleet";
     const account = { ssh: "agent@h2", platform: "linux-x64", sshConfig: "${lab.sshConfig}" };
     const key = pulumi.secret("${secret}");
     const files = new Files("files", { ...account, files: { "~/given.key": { content: key } } });
     new Installer(
       "copy",
       { ...account, env: { KEY: key }, create: 'echo $(cat given.key) "$KEY" >copy', delete: "rm given.key copy" },
       { dependsOn: files },
     );`,
  );
  await exits(0, pulumiUp("--diff"));
  expect(await read(hosts[1], "cat copy")).toBe(`${secret} ${secret}`);
  await exits(0, project.pulumi("destroy", "--yes", "--skip-preview", "--stack", "linux"));
  expect(await read(hosts[1], "ls")).toBe("");
  expect(project.state() + project.transcript).not.toContain(secret);
});
