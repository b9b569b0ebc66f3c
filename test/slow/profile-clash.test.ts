// Checks that come before any host is reached. The one host here is a closed port, which would give another error.
import { expect, onTestFinished, test } from "vitest";
import { exits, tinyHermes } from "../support/fleet.js";
import { Project } from "../support/project.js";

const token = "bot-marker-81d0b6f2c7a94e35";

test("one bot token behind two references passes check, stops both kinds of apply, and is never printed", async () => {
  const project = new Project({ BOT: token });
  onTestFinished(() => project.remove());
  project.write("copy", token);
  const box = {
    ssh: "ssh://agent@127.0.0.1:1",
    platform: "linux-x64",
    hermes: tinyHermes,
    env: { TELEGRAM_BOT_TOKEN: { secret: { file: "copy" } }, GATEWAY_ALLOW_ALL_USERS: "true" },
    profiles: { writer: { standalone: true, env: { TELEGRAM_BOT_TOKEN: { secret: { env: "BOT" } } } } },
  };
  project.declare({ hosts: { box } });
  expect((await exits(0, project.fleet("check"))).output).toMatch(/^warning: inventory.* \[open-bot\]$/m);

  const clash = "telegram credential that profile default on box uses too";
  expect((await exits(1, project.fleet("up", "--yes"))).output).toContain(clash);
  await exits(0, project.fleet("env"));
  const plain = await project.pulumi("up", "--yes", "--skip-preview", "--stack", "linux");
  expect(plain.output).toContain(clash);
  expect(plain.code).not.toBe(0);
  expect(project.transcript + project.state()).not.toContain(token);
});
