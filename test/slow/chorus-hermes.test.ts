// Chorus's stand-ins, with the real Pulumi engine and with real Hermes.
import { rmSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { giveChorus, startChorus } from "../lab/stand-ins/chorus/index.js";
import { exits, read, realHermes, runOf, useFleet } from "../support/fleet.js";
import { applyNow, statusNow, targetNamed } from "../support/direct.js";

const fleet = useFleet({ hosts: 2, env: { PULUMI_CONFIG_PASSPHRASE: "a real passphrase" } });
const key = "cho_key-marker";
let chorus;

beforeAll(async () => {
  chorus = await startChorus(fleet.lab.controllerAddress);
  chorus.addAgent(key);
});
afterAll(() => chorus?.close());

test("real Hermes loads the plugin as a channel, logs where status looks, and reaches the MCP server", async () => {
  const { project, hosts } = fleet;
  const { git } = await giveChorus(hosts[1]);
  project.write("key", key);
  Object.assign(project.inventory.hosts.h2, {
    hermes: { ...realHermes, version: "0.21.5" },
    chorus: {
      url: chorus.url,
      key: { secret: { file: `${project.root}/key` } },
      version: "0.22.2",
      workdir: "~/chorus",
      git,
    },
  });
  // No real release that `check` accepts can be had, and the stand-in for the plugin needs nothing that this one lacks.
  const target = targetNamed(project, "h2");
  target.release.version = realHermes.version;
  await applyNow(target);

  const { status, findings } = await statusNow(target);
  expect(status).toBe("serving");
  expect(findings).toContainEqual(expect.objectContaining({ topic: "chorus", level: "ok" }));
  expect(await read(hosts[1], "~/.local/bin/hermes mcp test chorus")).toContain("chorus_checkin");
  await applyNow(target, { leaving: true });
});

test("the component joins a HermesHost's agent, is repaired by `up`, and leaves nothing when deleted", async () => {
  const { project, hosts, lab } = fleet;
  const { git, hermes } = await giveChorus(hosts[0]);
  await exits(0, project.fleet("env"));
  rmSync(`${project.root}/inventory`, { recursive: true });
  const up = (more) => {
    project.write(
      "stacks/index.js",
      `import * as pulumi from "@pulumi/pulumi";
       import { Chorus, HermesHost } from "hermes-fleet";
       const account = { ssh: "agent@h1", platform: "linux-x64", sshConfig: "${lab.sshConfig}" };
       const config = { approvals: { mode: "manual" } };
       const box = new HermesHost("box", { ...account, hermes: ${JSON.stringify(hermes)}, config });
       ${more}`,
    );
    return exits(0, project.pulumi("up", "--yes", "--skip-preview"));
  };
  const joined = `new Chorus("box", {
    ...account, hermes: { version: "${hermes.version}" },
    url: "${chorus.url}", key: pulumi.secret("${key}"), version: "0.22.2", workdir: "~/chorus", git: "${git}",
  }, { dependsOn: box });`;
  const holdings = () => read(hosts[0], "cd ~/.hermes && ls plugins && cat .env config.yaml");

  await up(joined);
  expect([...chorus.connections.keys()]).toEqual([expect.stringContaining(" h1 /home/agent/chorus")]);
  // The key became a reference, so the rest of the declaration is readable.
  expect(project.state()).toContain("packages/chorus-hermes/chorus-mcp");
  const [whole, run] = [await holdings(), await runOf(hosts[0])];

  await read(hosts[0], "rm -rf ~/.hermes/plugins/chorus-mcp");
  await up(joined);
  expect(await holdings()).toBe(whole);
  expect(await runOf(hosts[0])).not.toBe(run);

  await up("");
  expect(await holdings()).not.toMatch(/chorus|cwd|transport/i);
  expect(await holdings()).toContain("manual");
  expect([chorus.connections.size, await runOf(hosts[0])]).toEqual([0, expect.stringMatching(/./)]);
  expect(project.transcript + project.state()).not.toContain(key);
});
