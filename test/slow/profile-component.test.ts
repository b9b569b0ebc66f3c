// `Profile` in a Pulumi program of the user's own, beside a `HermesHost`.
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { exits, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet({ env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
const unit = "hermes-fleet-gateway-coder.service";

function up(more) {
  fleet.project.write(
    "stacks/index.js",
    `import * as pulumi from "@pulumi/pulumi";
     import { HermesHost, Profile } from "hermes-fleet";
     const account = { ssh: "agent@h1", platform: "linux-x64", sshConfig: "${fleet.lab.sshConfig}" };
     const box = new HermesHost("box", { ...account, hermes: ${JSON.stringify(tinyHermes)} });
     ${more}`,
  );
  return exits(0, fleet.project.pulumi("up", "--yes", "--skip-preview"));
}

test("it runs a gateway of its own, and its deletion takes the secret and leaves the agent", async () => {
  const { project, hosts } = fleet;
  await exits(0, project.fleet("env"));
  rmSync(`${project.root}/inventory`, { recursive: true });
  project.write("coder.md", "You review code.\n");
  const files = (folder = "coder") => read(hosts[0], `cd ~/.hermes/profiles/${folder} && cat SOUL.md .env`);

  const coder = 'persona: "coder.md", env: { KEY: pulumi.secret("key-marker") }';
  await up(
    `new Profile("coder", { ...account, hermes: { version: "${tinyHermes.version}" }, ${coder} }, { dependsOn: box });`,
  );
  expect(await files()).toBe("You review code.\nKEY=key-marker");
  expect(await runOf(hosts[0], unit)).not.toBe("");
  const gateway = await runOf(hosts[0]);

  expect((await up(`new Profile("coder", { host: box, ${coder} });`)).stdout).toContain("3 unchanged");

  await up("");
  expect(await files(".off/coder")).toBe("You review code.");
  expect([await runOf(hosts[0], unit), await runOf(hosts[0])]).toEqual(["", gateway]);
  expect(project.transcript + project.state()).not.toContain("key-marker");
});
