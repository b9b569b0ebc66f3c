// The components in a Pulumi program of the user's own, with no inventory.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { exits, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
const secrets = { inEnv: "first marker", inUnit: "second marker" };
const relay = "hermes-fleet-relay.service";
const up = (...flags) => fleet.project.pulumi("up", "--yes", "--diff", ...flags);

function writeProgram(more) {
  fleet.project.write(
    "stacks/index.js",
    `import * as pulumi from "@pulumi/pulumi";
     import { HermesHost, SystemdUnit } from "hermes-fleet";
     const account = { ssh: pulumi.output("agent@h1"), platform: "linux-x64", sshConfig: "${fleet.lab.sshConfig}" };
     new HermesHost("box", {
       ...account,
       hermes: ${JSON.stringify(tinyHermes)},
       env: { HIDDEN: pulumi.secret("${secrets.inEnv}"), SHOWN: "in the clear" },
     });
     ${more}`,
  );
}

const relayUnit = `new SystemdUnit("relay", {
  ...account, command: ["/bin/sleep", "infinity"], environment: { HIDDEN: pulumi.secret("${secrets.inUnit}") },
});`;

beforeAll(async () => {
  await exits(0, fleet.project.fleet("env"));
  rmSync(join(fleet.project.root, "inventory"), { recursive: true });
});

test("two components share a host, and Pulumi secrets stay secret through drift and repair", async () => {
  const { project, hosts } = fleet;
  writeProgram(relayUnit);
  await exits(0, up("--skip-preview"));
  const onHost = await read(hosts[0], `cat ~/.hermes/.env; systemctl --user show -P Environment ${relay}`);
  for (const secret of Object.values(secrets)) expect(onHost).toContain(secret);

  const gateway = await runOf(hosts[0]);
  await read(hosts[0], `sed -i s/HIDDEN/RENAMED/ ~/.config/systemd/user/${relay}; systemctl --user stop ${relay}`);
  await exits(0, up());
  expect(await runOf(hosts[0], relay)).not.toBe("");
  expect(await runOf(hosts[0])).toBe(gateway);

  const readable = project.transcript + project.state();
  expect(readable).toContain("in the clear");
  for (const secret of Object.values(secrets)) expect(readable).not.toContain(secret);
});

test("a component may not take what another owns, and one that does not stay up is rolled back", async () => {
  writeProgram(`${relayUnit}
    new SystemdUnit("gateway", { ...account, command: ["/bin/sleep", "infinity"] });
    new SystemdUnit("quitter", { ...account, command: ["/bin/sh", "-c", "echo no licence; exit 3"] });`);
  const { code, output } = await up("--skip-preview", "--continue-on-error");
  expect(code).not.toBe(0);
  expect(output).toContain("hermes-fleet-gateway.service already belongs to box");
  expect(output).toMatch(/did not stay up[^]*no licence[^]*rolled back/);
});

test("removing one component leaves the other running", async () => {
  const [host] = fleet.hosts;
  const gateway = await runOf(host);
  writeProgram("");
  await exits(0, up("--skip-preview"));
  expect(await read(host, "cd ~/.config/systemd/user && ls *.service")).toBe("hermes-fleet-gateway.service");
  expect([await runOf(host, relay), await runOf(host)]).toEqual(["", gateway]);
});
