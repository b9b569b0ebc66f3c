// The documented installs, line for line, and the workflows' install after them, on each major version of npm.
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { runJob } from "../support/actions.js";
import { examplesOf } from "../support/doc-examples.js";
import { exits } from "../support/fleet.js";
import { Folder } from "../support/folder.js";
import { checkout } from "../support/project.js";
import { commitAll } from "../support/repository.js";

const lineOf = (page, start) => examplesOf(page).find((line) => line.startsWith(start));
const asTyped = (line) => line.replace("GIT_URL", `git+file://${checkout}`);

// The npm that runs the tests exports its own settings. Only those that lead to the registry may reach another npm.
const exported = Object.entries(process.env).filter(([name]) => /^npm_/i.test(name));
const unset = Object.fromEntries(exported.map(([name]) => [name, undefined]));
const toRegistry = {
  ...Object.fromEntries(
    exported.filter(([name]) => /_(userconfig|globalconfig|registry|cafile|\w*proxy)$/i.test(name)),
  ),
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
};

test("the README and the guide give the same install", () => {
  expect(lineOf("README.md", "npm init")).toBe(lineOf("docs/getting-started.md", "npm init"));
});

describe.each([
  { node: "20.19", npm: "10.8.2" },
  { node: "22", npm: "11.19.1" },
  { node: "24", npm: "12.2.3" },
])("npm $npm on Node $node", { timeout: 20 * 60_000 }, ({ node, npm }) => {
  const tools = new Folder();
  const PATH = [join(tools.root, "bin"), join(tools.root, "node/bin"), process.env.PATH].join(":");
  const env = { ...unset, ...toRegistry, PATH };
  beforeAll(async () => {
    Object.assign(tools.env, env);
    const flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    await exits(0, tools.run("micromamba", "create", ...flags, "--prefix", join(tools.root, "node"), `nodejs=${node}`));
    await exits(0, tools.run("npm", "install", "--global", "--prefix", tools.root, `npm@${npm}`));
  });
  afterAll(() => tools.remove());

  async function emptyFolder() {
    const folder = new Folder(env);
    onTestFinished(() => folder.remove());
    const { stdout } = await exits(0, folder.run("npm", "version", "--json"));
    expect(JSON.parse(stdout)).toMatchObject({ npm, node: expect.stringMatching(`^${node}\\.`) });
    return folder;
  }

  test("a global install gives a working command", async () => {
    const folder = await emptyFolder();
    folder.env.npm_config_prefix = folder.root;
    await exits(0, folder.run("sh", "-c", asTyped(lineOf("docs/getting-started.md", "npm install --global"))));
    expect((await exits(0, folder.run(`${folder.root}/bin/hermes-fleet`, "--help"))).stdout).toContain("drift");
  });

  test("an install into the folder can be repeated by a teammate, and by the workflows", async () => {
    const [folder, scratch] = [await emptyFolder(), await emptyFolder()];
    const shell = (script) => exits(0, folder.run("sh", "-ec", script));
    await shell(asTyped(lineOf("README.md", "npm init")));
    await shell("npx hermes-fleet init --pypi --github --backend s3://bucket --branch main");
    folder.edit({ hosts: { box1: { ssh: "agent@box1", platform: "linux-x64" } } });

    // With an empty cache, npm must fetch and build again.
    await shell(`rm -r node_modules && npm ci --cache ${scratch.root}/cache && npx hermes-fleet check`);

    // Many teams keep .npmrc out of git, since it can hold a token.
    await shell("echo .npmrc >>.gitignore");
    commitAll(folder.root);
    const jobsOf = (name) => parse(folder.read(`.github/workflows/fleet-${name}.yml`)).jobs;
    const steps = ["diff", "up", "watch", "catch-up"]
      .flatMap((name) => Object.values(jobsOf(name)))
      .flatMap((job) => job.steps);
    expect(new Set(steps.map(({ run }) => run).filter((run) => run?.startsWith("npm"))).size).toBe(1);
    const machine = { ...toRegistry, PATH, npm_config_cache: `${scratch.root}/cache` };
    const job = { repository: folder.root, scratch: scratch.root, machine, github: { base_ref: "main" } };
    expect((await exits(0, runJob(jobsOf("diff").diff, job))).summary).toContain("1 unchanged");
  });
});
