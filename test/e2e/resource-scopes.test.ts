// In a Pulumi program, a resource's scope on its host is its identity.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { exits, read, runOf, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const isRunning = async (name) => (await runOf(fleet.hosts[0], `hermes-fleet-${name}.service`)) !== "";

function up(units: Record<string, string>) {
  const lines = Object.entries(units).map(
    ([resource, name]) =>
      `new SystemdUnit("${resource}", { ...account, name: "${name}", command: ["/bin/sleep", "1d"] });`,
  );
  fleet.project.write(
    "stacks/index.js",
    `import { SystemdUnit } from "hermes-fleet";
     const account = { ssh: "agent@h1", platform: "linux-x64", sshConfig: "${fleet.lab.sshConfig}" };
     ${lines.join("\n")}`,
  );
  return fleet.project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux");
}

beforeAll(async () => {
  await exits(0, fleet.project.fleet("env"));
  rmSync(join(fleet.project.root, "inventory"), { recursive: true });
  await exits(0, up({ relay: "old" }));
});

test("a resource with a new name is replaced, and leaves nothing of the old one", async () => {
  expect((await exits(0, up({ relay: "new" }))).stdout).toContain("1 replaced");
  expect([await isRunning("old"), await isRunning("new")]).toEqual([false, true]);
});

test("a second resource for one scope is refused", async () => {
  const { code, output } = await up({ relay: "new", twin: "new" });
  expect(code, output).not.toBe(0);
  expect(output).toContain("already declares service-new for this account");
  expect(await isRunning("new")).toBe(true);
});

test("a resource that is only renamed in the program keeps its service running", async () => {
  const run = await runOf(fleet.hosts[0], "hermes-fleet-new.service");
  await exits(0, up({ renamed: "new" }));
  expect(await runOf(fleet.hosts[0], "hermes-fleet-new.service")).toBe(run);
});

test("a resource can take a host of the inventory as its host, and use its outputs", async () => {
  const { project, hosts } = fleet;
  project.declare();
  project.write(
    "stacks/index.js",
    `import { Files, Fleet } from "hermes-fleet";
     const { h1 } = new Fleet().hosts;
     new Files("note", { host: h1, files: { "~/gateway": { content: h1.service } } });`,
  );
  await exits(0, project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux"));
  expect(await read(hosts[0], 'systemctl --user is-active "$(cat ~/gateway)"')).toBe("active");
});

test("two local models in one account are refused", async () => {
  const sha256 = "0".repeat(64);
  const args = {
    ...{ ssh: "agent@h1", platform: "linux-x64", sshConfig: fleet.lab.sshConfig },
    ...{ model: { url: "/m.gguf", sha256 }, llamaCpp: { url: "/server.tar.gz", sha256 } },
  };
  fleet.project.write(
    "stacks/index.js",
    `import { LocalModel } from "hermes-fleet";
     for (const name of ["one", "two"]) new LocalModel(name, ${JSON.stringify(args)});`,
  );
  const { code, output } = await fleet.project.pulumi("preview", "--stack", "linux");
  expect(code, output).not.toBe(0);
  expect(output).toContain("already declares local-model for this account");
});
