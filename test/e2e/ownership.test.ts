// Whatever happens to a host's name, stack, address or state, its gateway keeps running.
import { appendFileSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { exits, read, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet();
const up = (stack, ...flags) => fleet.project.pulumi("up", "--yes", "--skip-preview", "--stack", stack, ...flags);
const owner = async () => JSON.parse(await read(fleet.hosts[0], "cat ~/.hermes-fleet/manifests/hermes.json")).owner;
let firstRun;

function declareHosts(hosts) {
  fleet.project.declare({ ...fleet.project.inventory, hosts });
}

async function expectUndisturbed() {
  expect(await runOf(fleet.hosts[0])).toBe(firstRun);
  await exits(0, fleet.project.fleet("drift"));
}

beforeAll(async () => {
  await exits(0, fleet.project.fleet("up", "--yes"));
  firstRun = await runOf(fleet.hosts[0]);
  expect(firstRun).not.toBe("");
});

describe("nothing restarts", () => {
  test("when the host is renamed", async () => {
    declareHosts({ box: { ssh: "h1" } });
    expect((await exits(0, up("linux"))).stdout).toMatch(/1 created\s+- 1 deleted/);
    expect(await owner()).toMatchObject({ name: "box", stack: "linux" });
    await expectUndisturbed();
  });

  test("when it is replaced", async () => {
    const before = await owner();
    await exits(0, up("linux", "--replace", "**HermesHost::box"));
    expect((await owner()).token).not.toBe(before.token);
    await expectUndisturbed();
  });

  test("when the state is lost", async () => {
    rmSync(join(fleet.project.root, "state"), { recursive: true });
    expect((await exits(0, fleet.project.json("up", "--yes"))).hosts.box.status).toBe("unchanged");
    await expectUndisturbed();
  });

  test("when its address and login key change, and the old ones no longer work", async () => {
    const { project, hosts, lab } = fleet;
    await exits(0, project.start("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", "new_key"]).finished);
    const newKey = readFileSync(join(project.root, "new_key.pub"), "utf8").trim();
    await read(hosts[0], `echo '${newKey}' >>~/.ssh/authorized_keys`);
    const route = (address, key) =>
      `Host *\n HostName ${address}\n IdentityFile ${key}\n UserKnownHostsFile ${lab.dir}/known_hosts\n`;

    project.write("old_route", route(hosts[0].address, join(lab.dir, "id_ed25519")));
    project.declare({ ...project.inventory, sshConfig: "old_route" });
    await exits(0, up("linux"));
    project.write("old_route", `${route("127.0.0.1", "none")} Port 1\n`);
    project.write("new_route", route(hosts[0].address, join(project.root, "new_key")));
    project.declare({ ...project.inventory, sshConfig: "new_route", hosts: { box: { ssh: hosts[0].address } } });
    await exits(0, up("linux"));
    await expectUndisturbed();
  });

  test("when it is renamed and moved, even if the stack that it left runs first", async () => {
    const { project, hosts } = fleet;
    declareHosts({ moved: { ssh: hosts[0].address } });
    project.write("stacks/Pulumi.other.yaml", "config:\n  hermes-fleet:hosts: [mov*]\n");
    const { hosts: previewed } = await exits(0, project.json("preview"));
    expect(previewed.box).toMatchObject({ status: "released", notes: ["it is now moved in stack other"] });
    expect((await exits(0, up("linux"))).stdout).toContain("1 deleted");
    await expectUndisturbed();

    await exits(0, project.fleet("up", "--yes"));
    expect(await owner()).toMatchObject({ name: "moved", stack: "other" });
    await expectUndisturbed();
  });

  test("when it moves to another stack, which a preview does not call a removal, nor approve as one", async () => {
    const { project } = fleet;
    const assign = (pattern) =>
      project.write("stacks/Pulumi.other.yaml", `config:\n  hermes-fleet:hosts: [${pattern}]\n`);
    onTestFinished(() => assign("mov*"));
    assign("none*");
    expect((await exits(0, project.json("preview", "--out", "move.plan"))).hosts.moved.status).toBe("unchanged");
    expect(readFileSync(join(project.root, "move.plan"), "utf8")).not.toContain("other/moved");
    await expectUndisturbed();
  });

  test("when a newer toolkit writes the unit and the command differently, though both reach the host", async () => {
    const { project, hosts } = fleet;
    const installed = join(project.root, "node_modules/hermes-fleet");
    rmSync(installed);
    mkdirSync(installed);
    for (const part of ["package.json", "bin", "dist", "templates"]) {
      cpSync(join(checkout, part), join(installed, part), { recursive: true });
    }
    symlinkSync(join(checkout, "node_modules"), join(installed, "node_modules"));
    for (const name of ["systemd.service", "hermes-command.sh"])
      appendFileSync(join(installed, `templates/${name}.hbs`), "# fixed\n");

    await exits(0, up("other"));
    expect(await read(hosts[0], "tail -qn1 ~/.local/bin/hermes ~/.config/systemd/user/*.service")).toBe(
      "# fixed\n# fixed",
    );
    expect(await runOf(hosts[0])).toBe(firstRun);
  });
});

test("a second name for the same machine is refused", async () => {
  const { project, hosts } = fleet;
  declareHosts({ moved: { ssh: hosts[0].address }, twin: { ssh: "alias" } });
  const { stdout } = await exits(1, project.fleet("up", "--yes", "--host", "twin"));
  expect(stdout).toContain("also declared as moved");
  expect(await owner()).toMatchObject({ name: "moved" });
});

test("removing the host stops its services and keeps its data", async () => {
  const { project, hosts } = fleet;
  await read(hosts[0], "mkdir -p ~/.hermes/memories && echo precious >~/.hermes/memories/MEMORY.md");
  project.declare({ ...project.inventory, hosts: {}, removed: ["moved"] });
  expect((await exits(0, project.json("preview"))).hosts.moved.status).toBe("removed");
  expect(await runOf(hosts[0])).toBe(firstRun);

  expect((await exits(0, project.json("up", "--yes"))).hosts.moved.status).toBe("removed");
  expect(await runOf(hosts[0])).toBe("");
  expect(await read(hosts[0], "cat ~/.hermes/memories/MEMORY.md")).toBe("precious");
});
