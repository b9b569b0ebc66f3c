// Follows docs/getting-started.md with its own YAML and commands, but for the installs, which first-day.test.ts runs.
// Only the addresses and the credentials are the lab's.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "../lab/free-port.js";
import { startLab, startModel } from "../lab/index.js";
import { startTelegram } from "../lab/telegram.js";
import { examplesOf } from "../support/doc-examples.js";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";

const page = "docs/getting-started.md";
const [modelKey, token] = ["model-marker-6b1f09d4", "1001:bot-marker-3c9e51b7a0d2"];

test("an empty host becomes a Telegram bot and an API address that answer", async () => {
  const lab = await startLab({ hosts: 1 });
  onTestFinished(() => lab.stop());
  const address = lab.controllerAddress;
  const model = await startModel({ address, rejectKey: (key) => key !== modelKey });
  const telegram = await startTelegram({ address, tokens: [token] });
  const folder = new Folder({ GIT_AUTHOR_NAME: "test", GIT_COMMITTER_NAME: "test", EMAIL: "test@example.invalid" });
  onTestFinished(async () => {
    folder.remove();
    await Promise.all([model.close(), telegram.close()]);
  });

  const port = await freePort();
  const inTheLab = (line: string) =>
    line
      .replace("npx hermes-fleet", "./hermes-fleet")
      .replace("--ssh agent@box1.example.net", `--ssh h1 --name box1 --pypi --ssh-config ${lab.sshConfig}`)
      .replace(/ up$/, " up --yes")
      .replace("YOUR_OPENROUTER_KEY", modelKey)
      .replace("YOUR_BOT_TOKEN", token)
      .replace(/-L 8642(.*) agent@box1.example.net (.*)/, `-L ${port}$1 -F ${lab.sshConfig} h1 $2 >/dev/null 2>&1`)
      .replace("http://127.0.0.1:8642", `http://127.0.0.1:${port}`);
  const shell = (lines: string[]) => exits(0, folder.run("sh", "-ec", lines.map(inTheLab).join("\n")));
  const [init, doctor, ...rest] = examplesOf(page).filter((line) => !/^(mkdir|npm) /.test(line));
  symlinkSync(join(checkout, "bin/hermes-fleet.js"), join(folder.root, "hermes-fleet"));
  await shell([init, doctor]);

  const { config, env } = parse(/```yaml\n([^`]*)```/.exec(readFileSync(join(checkout, page), "utf8"))![1]).hosts.box1;
  folder.edit({
    "hosts.box1.config": { ...telegram.config, ...config },
    "hosts.box1.env": { ...telegram.env, OPENROUTER_BASE_URL: model.url, ...env },
  });
  const { stdout } = await shell(rest);
  expect(stdout).toContain("an apply tests profile default with one real turn (first apply)");
  expect(stdout).toContain("box1: serving");
  expect(stdout).toContain("anthropic/claude-sonnet-4 heard: Who are you?");
  expect(stdout).toMatch(/"content": ?"anthropic\/claude-sonnet-4 heard: Hello"/);

  telegram.send(token, "Good morning");
  await expect
    .poll(() => telegram.replies(token).join("\n"), { timeout: 120_000, interval: 500 })
    .toContain("heard: Good morning");
  const committed = await exits(0, folder.run("git", "show", "HEAD"));
  expect(committed.stdout).toContain("BOX1_BOT");
  expect(folder.transcript).not.toContain("-marker-");
}, 600_000);
