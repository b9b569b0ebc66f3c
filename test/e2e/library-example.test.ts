import { cpSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startLab } from "../lab/index.js";
import { exits, read, runOf, tinyHermes } from "../support/fleet.js";
import { checkout, Project } from "../support/project.js";
import { SshBench } from "../support/sshd.js";

const [lab, bench] = [await startLab(), new SshBench()];
// Pulumi's own release has a script of this name, which starts the SDK's host for dynamic resources. Conda's does not.
const plugins = bench.program(
  "pulumi-resource-pulumi-nodejs",
  `exec node ${checkout}node_modules/@pulumi/pulumi/cmd/dynamic-provider "$@"`,
);
const project = new Project({ PULUMI_CONFIG_PASSPHRASE: "a passphrase", PATH: process.env.PATH + delimiter + plugins });
afterAll(async () => {
  project.remove();
  bench.stop();
  await lab.stop();
});

test("the example, in TypeScript and CommonJS, previews its keys while the address is unknown, then applies", async () => {
  const [host] = lab.hosts;
  cpSync(join(checkout, "examples/library"), project.root, { recursive: true });
  // The example installs TypeScript 5. Ours is 6, which has to be told that `moduleResolution: node` is meant.
  const tsconfig = JSON.parse(readFileSync(join(project.root, "tsconfig.json"), "utf8"));
  tsconfig.compilerOptions.ignoreDeprecations = "6.0";
  project.write("tsconfig.json", JSON.stringify(tsconfig));
  project.env.PULUMI_BACKEND_URL = `file://${project.root}`;
  const secret = "marker-of-the-model-key";
  const plain = {
    address: host.address,
    sshConfig: lab.sshConfig,
    hermesVersion: tinyHermes.version,
    proveKeys: false,
  };
  const settings = Object.entries(plain).flatMap(([key, value]) => ["--plaintext", `${key}=${value}`]);
  await exits(0, project.pulumi("stack", "init", "dev"));
  await exits(0, project.pulumi("config", "set-all", ...settings, "--secret", `openrouterKey=${secret}`));

  const { stdout } = await exits(0, project.pulumi("preview", "--diff"));
  expect(stdout).toMatch(/host *: (output<string>|\[unknown\])/);
  expect(stdout).toMatch(/model\.default *: "anthropic\/claude-sonnet-4"/);
  expect(stdout).toContain("hermes-fleet-disk-report.timer");

  await exits(0, project.pulumi("up", "--yes", "--skip-preview"));
  expect(await runOf(host)).not.toBe("");
  expect(await read(host, "cat ~/.hermes/.env; systemctl --user is-active hermes-fleet-disk-report.timer")).toContain(
    secret,
  );
  const outputs = JSON.parse((await exits(0, project.pulumi("stack", "output", "--json"))).stdout);
  expect(await read(host, `systemctl --user is-active ${outputs.gateway} ${outputs.timer}`)).toBe("active\nactive");
  await exits(0, project.pulumi("preview", "--expect-no-changes"));
  const state = readFileSync(join(project.root, ".pulumi/stacks/library-example/dev.json"), "utf8");
  expect(state).toContain(host.address);
  const timer = JSON.parse(state).checkpoint.latest.resources.find(({ urn }) => urn.endsWith("::disk-report"));
  expect(timer.dependencies).toContainEqual(expect.stringMatching(/HermesHost::agent$/));
  expect(project.transcript + state).not.toContain(secret);
  expect(project.transcript + state).not.toContain("unknown.invalid");
});
