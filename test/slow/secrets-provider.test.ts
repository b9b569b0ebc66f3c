// A stack whose secrets are kept by Vault, with the real engine and a mock of Vault's transit API.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { exits, read, useFleet } from "../support/fleet.js";

const fleet = useFleet();

test("a secret from Pulumi's config is applied with no passphrase", async () => {
  const { project, hosts } = fleet;
  const vault = createServer(async (request, response) => {
    const { plaintext, ciphertext } = await json(request);
    const data = plaintext
      ? { ciphertext: `vault:v1:${plaintext}` }
      : { plaintext: ciphertext.slice("vault:v1:".length) };
    response.setHeader("content-type", "application/json").end(JSON.stringify({ data }));
  });
  await once(vault.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void vault.close());
  delete project.env.PULUMI_CONFIG_PASSPHRASE;
  Object.assign(project.env, { VAULT_SERVER_URL: `http://127.0.0.1:${vault.address().port}`, VAULT_SERVER_TOKEN: "t" });

  project.write("state/.keep", "");
  await exits(0, project.pulumi("stack", "init", "linux", "--secrets-provider", "hashivault://fleet"));
  await exits(0, project.pulumi("config", "set", "--secret", "stored", "marker-of-config"));
  const settings = readFileSync(`${project.root}/Pulumi.yaml`, "utf8");
  project.write("Pulumi.yaml", `${settings}config:\n  hermes-fleet:organization: organization\n`);
  project.inventory.hosts.h1.env = { FROM_CONFIG: { secret: { pulumi: "stored" } } };
  project.declare();
  await exits(0, project.fleet("up", "--yes"));
  expect(await read(hosts[0], "cat .hermes/.env")).toContain("marker-of-config");
  expect(project.state()).not.toContain("marker-of-config");
});
