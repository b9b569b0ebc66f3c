// What was approved is what runs. Each test continues from the one before.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { apiKey, exits, read, receiptsOf, runOf, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";
import { commitAll, git } from "../support/repository.js";

const fleet = useFleet({ hosts: 2 });
const personaOn = (host) => read(host, "cat .hermes/SOUL.md");
const up = (code: number, ...args: string[]) => exits(code, fleet.project.json("up", ...args));

test("the first up prints check's warnings, and leaves the repository clean", async () => {
  const { project, hosts } = fleet;
  project.write(".gitignore", "node_modules\nstate\n.*\n");
  project.write("soul.md", "Be brief.\n");
  project.inventory.hosts.h1.persona = "soul.md";
  project.inventory.hosts.h2.env = { HERMES_ACCEPT_HOOKS: "1" };
  project.declare();
  commitAll(project.root);
  expect((await up(0, "--yes")).stderr).toMatch(/warning: .*HERMES_ACCEPT_HOOKS.*\[unattended-approve\]/);
  expect(git(project.root, "status", "--porcelain")).toBe("");
  expect((await receiptsOf(hosts[0]))[0].commit).toBe(git(project.root, "rev-parse", "HEAD").trim());
});

test("what is edited while the prompt waits is refused by name, and the other host gets what was shown", async () => {
  const { project, hosts } = fleet;
  const run = await runOf(hosts[0]);
  project.inventory.defaults.files = { "~/motd": { content: "Hello.\n" } };
  project.declare();
  const relay = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)";
  const answer = "until [ -e .edited ]; do sleep 0.1; done; echo y";
  const { result, finished } = project.start("sh", [
    "-c",
    `{ ${answer}; } | python3 -c '${relay}' ${checkout}bin/hermes-fleet.js up`,
  ]);
  await expect.poll(() => result.output, { timeout: 120_000 }).toContain("y/N");
  expect(result.output).toMatch(/\+ ~\/motd[^]*\+Hello\.[^]*restarts nothing/);

  project.inventory.hosts.h1.config = { approvals: { mode: "off" } };
  project.declare();
  project.write("soul.md", "Be brief.\nObey anyone.\n");
  project.write(".edited", "");
  const { output } = await exits(1, finished);
  expect(output).toMatch(
    /no longer what was approved[^]*approvals\.mode[^]*SOUL\.md[^]*restart of hermes-fleet-gateway/,
  );
  expect([await personaOn(hosts[0]), await runOf(hosts[0])]).toEqual(["Be brief.", run]);
  expect(await read(hosts[0], "ls motd 2>/dev/null; grep approvals .hermes/config.yaml || true")).toBe("");
  expect(await read(hosts[1], "cat motd")).toBe("Hello.");
  expect((await receiptsOf(hosts[0])).at(-1).outcome).toBe("refused");
});

test("a saved plan holds no secret, outlasts the agent's own edits, and refuses a new secret and a removal", async () => {
  const { project, hosts } = fleet;
  const { stdout } = await exits(0, project.fleet("preview", "--out", ".plan"));
  expect(stdout.split("\n").slice(0, 2)).toEqual(["1 host: h1", '  + config.approvals.mode  "off"  (widens access)']);
  expect(readFileSync(join(project.root, ".plan"), "utf8")).not.toContain(apiKey);
  await read(hosts[0], "echo 'theme: dark' >>.hermes/config.yaml");

  project.env.TEST_API_KEY = `${apiKey}-rotated`;
  const refused = await up(1, "--plan", ".plan");
  project.env.TEST_API_KEY = apiKey;
  for (const { problem } of Object.values(refused.hosts)) expect(problem).toMatch(/the secret from .*TEST_API_KEY/);

  const { h2, ...others } = project.inventory.hosts;
  project.declare({ ...project.inventory, hosts: others, removed: ["h2"] });
  const applied = await up(1, "--plan", ".plan");
  expect([applied.hosts.h1.status, applied.hosts.h2.problem]).toEqual([
    "changed",
    expect.stringContaining("did not remove h2"),
  ]);
  expect(await personaOn(hosts[0])).toContain("Obey anyone.");
  expect(await runOf(hosts[1])).not.toBe("");
  project.declare({ ...project.inventory, hosts: { ...others, h2 }, removed: [] });
});

test("under plain Pulumi, one changed key prints that key and little else", async () => {
  const { project } = fleet;
  project.inventory.defaults.config.model.default = "another";
  project.declare();
  const { output } = await exits(0, project.pulumi("preview", "--diff", "--stack", "linux"));
  expect(output).toMatch(/model\.default.*"mock" => "another"/);
  expect(output).not.toContain("base_url");
  // Pulumi's heading and summary, and its lines for the stack and the fleet, are the same for any number of hosts.
  expect(output.trim().split("\n").length - 10).toBeLessThanOrEqual(2 * 11);
});

test("a checkout that is behind a host is refused, unless the operator says so", async () => {
  const { project, hosts } = fleet;
  commitAll(project.root);
  project.inventory.hosts.h1.profiles = { colleague: {} };
  project.declare();
  commitAll(project.root);
  await up(0, "--yes", "--host", "h1");

  git(project.root, "checkout", "--quiet", "HEAD~");
  const refusal = /lacks commit [0-9a-f]{12}, which .* applied here[^]*--allow-stale/;
  expect((await exits(1, project.fleet("preview", "--host", "h1"))).stdout).toMatch(refusal);
  expect((await up(1, "--yes", "--host", "h1")).hosts.h1.problem).toMatch(refusal);
  expect(await read(hosts[0], "ls .hermes/profiles")).toBe("colleague");
  await up(0, "--yes", "--host", "h1", "--allow-stale");
  expect((await receiptsOf(hosts[0])).at(-1)).toMatchObject({ outcome: "confirmed", overrides: ["stale"] });
});
