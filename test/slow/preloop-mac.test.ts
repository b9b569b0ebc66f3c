// Preloop on a Mac, against the stand-in server: from the inventory, and as a component of its own.
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { giveWheels, tokenOn } from "../lab/preloop/index.js";
import { buildWheels, startStandIn, versions } from "../lab/stand-ins/preloop/index.js";
import { applyTo, driftOn } from "../support/direct.js";
import { exits, read } from "../support/fleet.js";
import { gatewayRunOf, useMacs } from "../support/mac.js";

const fleet = useMacs({
  hermes: { version: versions.hermes, method: "pypi" },
  env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" },
});
let preloop, project, mac, hermes;

beforeAll(async () => {
  ({ project } = fleet);
  [mac] = fleet.macs;
  preloop = await startStandIn();
  project.write("key", preloop.key);
  project.inventory.defaults.env = {};
  mkdirSync(`${project.root}/wheels`);
  ({ hermes } = project.inventory.defaults);
  hermes.installEnv = await giveWheels(mac, buildWheels(`${project.root}/wheels`));
});
afterAll(() => preloop?.close());

test("a profile is governed, repaired, parked and brought back; forget and retire each kill its token", async () => {
  const folder = "~/.hermes/profiles/coder";
  const coder = { standalone: true, parked: false, preloop: { url: preloop.url, token: { secret: { file: "key" } } } };
  project.inventory.hosts.m1.profiles = { coder };
  await applyTo(project, mac);
  const token = await tokenOn(mac, folder);
  expect(await applyTo(project, mac)).toMatchObject({ changes: [] });

  await read(mac, "rm -r ~/.hermes-fleet/preloop/coder/current/preloop");
  expect((await driftOn(project, mac)).changes).toMatchObject([{ profile: "coder", observed: "damaged" }]);
  expect(await applyTo(project, mac)).toMatchObject({ restarts: ["ai.hermes.fleet.gateway-coder"] });
  for (const parked of [true, false]) {
    coder.parked = parked;
    await applyTo(project, mac);
    expect(await read(mac, "ls ~/.hermes/profiles")).toBe(parked ? "" : "coder");
  }
  expect(preloop.liveTokens()).toEqual([token]);

  expect((await exits(0, project.fleet("forget", "m1"))).output).toContain("revoked the token");
  expect(preloop.liveTokens()).toEqual([]);
  await applyTo(project, mac);
  expect(preloop.liveTokens()).toEqual([await tokenOn(mac, folder)]);
  const { output } = await exits(0, project.fleet("retire", "m1", "--yes", "--to", `${project.root}/retired`));
  expect(output).toContain("revoked the token");
  expect([preloop.liveTokens(), await tokenOn(mac, folder)]).toEqual([[], ""]);
});

test("the component restarts its host's gateway, and its deletion takes the token and every key", async () => {
  await read(mac, "rm -f ~/.hermes-fleet/hold.json && rm -r ~/.hermes");
  await exits(0, project.fleet("env"));
  rmSync(`${project.root}/inventory`, { recursive: true });
  const account = { ssh: "m1", user: mac.user, platform: mac.platform, sshConfig: fleet.sshConfig };
  const up = (more) => {
    project.write(
      "stacks/index.js",
      `import * as pulumi from "@pulumi/pulumi";
       import { HermesHost, Preloop } from "hermes-fleet";
       const [account, hermes] = ${JSON.stringify([account, hermes])};
       const box = new HermesHost("box", { ...account, hermes, rollout: { proveKeys: false } });
       ${more}`,
    );
    return exits(0, project.pulumi("up", "--yes", "--skip-preview"));
  };
  await up(`new Preloop("box", {
    ...account, hermes: { installEnv: hermes.installEnv },
    url: "${preloop.url}", token: pulumi.secret("${preloop.key}"), model: "team/mock",
  }, { dependsOn: box });`);
  const [token, run] = [await tokenOn(mac), await gatewayRunOf(mac)];
  expect(preloop.liveTokens()).toEqual([token]);

  const program = readFileSync(`${project.root}/stacks/index.js`, "utf8");
  project.write("stacks/index.js", program.replace("url:", 'profile: "other", url:'));
  expect((await exits(0, project.pulumi("preview"))).stdout).toContain("1 to replace");

  await up("");
  expect(preloop.liveTokens()).toEqual([]);
  expect(await read(mac, "cat ~/.hermes/config.yaml")).not.toMatch(/preloop|base_url/);
  expect(["", run]).not.toContain(await gatewayRunOf(mac));
  for (const secret of [preloop.key, token]) expect(project.transcript + project.state()).not.toContain(secret);
});
