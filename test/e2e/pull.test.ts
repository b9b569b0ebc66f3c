// Good edits come back into the repository. Each test continues from the one before.
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { targetIn } from "../../components/declare.js";
import { loadInventory } from "../../src/inventory/load.js";
import { applyNow } from "../support/direct.js";
import { apiKey, exits, read, receiptsOf, useFleet } from "../support/fleet.js";
import { commitAll, git } from "../support/repository.js";

const fleet = useFleet({ hosts: 2 });
const textOf = (file: string) => readFileSync(join(fleet.project.root, file), "utf8");
const onH1 = (script: string) => read(fleet.hosts[0], `cd .hermes; ${script}`);
const changed = () => git(fleet.project.root, "status", "--porcelain", "-uall").split("\n").filter(Boolean);
const pull = (code: number, ...args: string[]) => exits(code, fleet.project.fleet("pull", "--yes", ...args));

/** From the files as they are, since `pull` edits them. */
async function commitAndApply() {
  const { root } = fleet.project;
  commitAll(root);
  vi.stubEnv("TEST_API_KEY", apiKey);
  const inventory = loadInventory(root);
  await Promise.all(inventory.hosts.map((host) => applyNow(targetIn(inventory, host), { root })));
  await exits(0, fleet.project.fleet("drift"));
}

beforeAll(async () => {
  const { project } = fleet;
  project.write(".gitignore", "node_modules\nstate\n.*\n");
  project.write("skills/deploy/SKILL.md", "Deploy.\n");
  project.write("skills/deploy/old.txt", "Old.\n");
  project.write("starters/notes/SKILL.md", "Take notes.\n");
  project.write("soul.md.hbs", "You are {{host}}.\n");
  Object.assign(project.inventory.defaults, { skills: ["skills", { seed: "starters" }], persona: "soul.md.hbs" });
  project.inventory.hosts.h1.config = { agent: { max_turns: 10 } };
  project.inventory.hosts.h1.jobs = { digest: { schedule: "0 9 * * *", prompt: "Sum up." } };
  project.declare();
  project.write(
    "inventory/fleet.yaml",
    `# Our fleet.\n${textOf("inventory/fleet.yaml").replace("max_turns: 10", "$& # enough")}`,
  );
  await commitAndApply();
});

test("a skill that the agent edited is pulled, and applied to a second host; a seed stays the agent's", async () => {
  const [first, second] = fleet.hosts;
  await onH1(`echo 'Check first.' >>skills/deploy/SKILL.md; rm skills/deploy/old.txt; echo mine >skills/notes/SKILL.md
    printf 'true\\n' >skills/deploy/check.sh; chmod +x skills/deploy/check.sh; ln -s ~/.ssh/authorized_keys skills/deploy/link`);
  const receipts = await receiptsOf(first);
  expect((await exits(1, fleet.project.fleet("pull"))).stderr).toMatch(/\+Check first\.[^]*add --yes/);
  expect(changed()).toEqual([]);

  await pull(0);
  expect(changed()).toEqual([" M skills/deploy/SKILL.md", " D skills/deploy/old.txt", "?? skills/deploy/check.sh"]);
  expect(await receiptsOf(first)).toEqual(receipts);
  await commitAndApply();
  expect(await read(second, "cd .hermes/skills; deploy/check.sh && cat deploy/SKILL.md notes/SKILL.md")).toBe(
    "Deploy.\nCheck first.\nTake notes.",
  );
  expect(await onH1("cat skills/notes/SKILL.md")).toBe("mine");
});

test("a key goes to the line that set it, or becomes the host's own, as does a persona from a template", async () => {
  await onH1(`sed -i 's/max_turns: 10/max_turns: 20/; s/"mock"/better/' config.yaml; echo 'Be kind.' >>SOUL.md
    sed -i 's/Sum up./Sum up, in brief./' cron/jobs.json`);
  await pull(0);
  expect(
    git(fleet.project.root, "diff", "--unified=0")
      .split("\n")
      .filter((line) => /^[-+] /.test(line)),
  ).toEqual([
    "-        max_turns: 10 # enough",
    "+        max_turns: 20 # enough",
    "+      model: { default: better }",
    "-        prompt: Sum up.",
    '+        prompt: "Sum up, in brief."',
    "+    persona: agents/h1/default/SOUL.md",
  ]);
  expect(textOf("agents/h1/default/SOUL.md")).toBe("You are h1.\nBe kind.\n");
  await exits(0, fleet.project.fleet("drift"));
  await commitAndApply();
});

test("what is not declared is listed, and is pulled by name; a pulled job then runs only once", async () => {
  const job = { id: "abc", name: "water", prompt: "Water the plants.", schedule: { kind: "interval", minutes: 90 } };
  await onH1(`mkdir -p skills/home/plants profiles/extra; echo Water. >skills/home/plants/SKILL.md
    printf 'model: { provider: custom, default: theirs }\\n' >profiles/extra/config.yaml
    printf 'mcp_servers: { notes: { command: /bin/cat } }\\ndisplay: { skin: mono }\\n' >>config.yaml
    python3 -c 'import json, sys; s = json.load(open("cron/jobs.json")); s["jobs"].append(json.loads(sys.argv[1])); json.dump(s, open("cron/jobs.json", "w"))' '${JSON.stringify(job)}'`);
  const { json } = await exits(0, fleet.project.json("pull"));
  expect(json.items.map(({ item, status }) => `${item} ${status}`).sort()).toEqual(
    ["jobs.water", "mcpServers.notes", "profile", "skills.home/plants"].map((item) => `${item} left`),
  );
  await pull(0, "jobs.*", "skills", "mcpServers.notes", "profile", "config.display.skin");
  const [{ spec }] = loadInventory(fleet.project.root).hosts;
  expect(spec).toMatchObject({
    jobs: { water: { schedule: "every 90m", prompt: job.prompt } },
    mcpServers: { notes: { command: "/bin/cat" } },
    config: { display: { skin: "mono" } },
    profiles: { extra: { config: { model: { default: "theirs", base_url: null } } } },
  });
  // The stand-in has no module for MCP.
  fleet.project.write("inventory/fleet.yaml", textOf("inventory/fleet.yaml").replace(/.*mcpServers.*\n/, ""));
  await commitAndApply();
  expect(await onH1("cat skills/home/plants/SKILL.md")).toBe("Water.");
  const { jobs } = JSON.parse(await onH1("cat cron/jobs.json"));
  expect(jobs.filter(({ name }) => name === "water").map(({ enabled }) => enabled)).toEqual([false, true]);
});

test("no secret, no directive and nothing outside the project is written", async () => {
  const { project } = fleet;
  const outside = mkdtempSync(`${project.root}-outside-`);
  onTestFinished(() => rmSync(outside, { recursive: true }));
  symlinkSync(outside, join(project.root, "agents/h2"));
  commitAll(project.root);
  await onH1(`echo 'Use ${apiKey}.' >>skills/deploy/SKILL.md; sed -i 's/^API_SERVER_KEY=.*/API_SERVER_KEY=short/' .env
    sed -i 's/max_turns: 20/max_turns: { secret: { command: "touch ran" } }/' config.yaml`);
  await read(fleet.hosts[1], "echo 'Be bold.' >>.hermes/SOUL.md");
  const { json } = await exits(1, project.json("pull", "--yes"));
  expect(Object.fromEntries(json.items.map(({ item, problem }) => [item, problem]))).toEqual({
    "skills.deploy": expect.stringContaining("holds a secret"),
    "env.API_SERVER_KEY": expect.stringContaining("holds a secret"),
    "config.agent.max_turns": expect.stringMatching(/means something else|holds a secret/),
    persona: expect.stringContaining("outside the project"),
  });
  expect(changed()).toEqual([]);
  expect(project.transcript).not.toContain(apiKey);
});
