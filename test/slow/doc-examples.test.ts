// Runs the shell examples of the README and the docs as they are written, on a terminal, saying yes to each question.
import { chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { standInVersions } from "../lab/index.js";
import { examplesOf, pages } from "../support/doc-examples.js";
import { exits, useFleet } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const fleet = useFleet({ hosts: 2 });

/** Examples that need a setting of their own, with the file that gives it to them. */
const runElsewhere = [
  [/^scripts\/demo/, "test/slow/demo.test.ts"],
  [/^(scripts\/(setup|test|lint)|\. scripts\/env|npx vitest|npm (test|run build))/, ".ci/run"],
  [/^(export HERMES_FLEET_FULL|FAULT_SEED)=/, "test/slow/faults.test.ts"],
  [/^(mkdir fleet|npm init|npx hermes-fleet (init --ssh|up))/, "test/e2e/first-day.test.ts"],
  [/^npm install --global/, "test/slow/global-install.test.ts"],
  [
    /^(export (OPENROUTER_API_KEY|BOX1_)|npx hermes-fleet (doctor|ask|status)|ssh -f |curl .*:8642|git init )/,
    "test/slow/tutorial.test.ts",
  ],
  [/(^|\| )hermes-fleet ask /, "test/slow/proof.test.ts"],
  [/^hermes-fleet (add .*|up --host )box2/, "test/e2e/init.test.ts"],
  [/^hermes-fleet move /, "test/e2e/move.test.ts"],
  [/studio\.yaml|^export STUDIO_|^hermes-fleet (preview|up) --host studio$/, "test/e2e/adoption.test.ts"],
];

const exitCodes = { "hermes-fleet outdated": 2 };

function shell(line) {
  fleet.project.write(".example", line);
  return fleet.project.start("sh", ["-c", "echo y | script -qec 'bash -e .example' /dev/null"]).finished;
}

beforeAll(async () => {
  const { project } = fleet;
  const bin = join(project.root, "node_modules/.bin");
  project.write("node_modules/.bin/mail", "#!/bin/sh\ncat >/dev/null\n");
  chmodSync(join(bin, "mail"), 0o755);
  symlinkSync(join(checkout, "bin/hermes-fleet.js"), join(bin, "hermes-fleet"));
  Object.assign(project.env, {
    PATH: `${bin}:${process.env.PATH}`,
    HOME: join(project.root, "home"),
    GIT_PAGER: "cat",
  });
  project.declare({ ...project.inventory, hosts: { box1: { ssh: "h1" }, studio: { ssh: "h2" } } });

  // Upstream, as far as `pin` and `outdated` can see: one release, which the hosts' wheelhouse has.
  const latest = standInVersions.newerSchema;
  project.write("home/upstream/pyproject.toml", `version = "${latest}"\n`);
  project.write(
    "home/.gitconfig",
    `[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main
     [url "file://${project.root}/home/upstream"]\ninsteadOf = https://github.com/NousResearch/hermes-agent.git\n`,
  );
  await exits(0, shell(`cd home/upstream && git init -q && git add . && git commit -qm release && git tag v${latest}`));
  await exits(0, shell("git init -q && git add inventory stacks Pulumi.yaml && git commit -qm fleet"));
});

test.each(pages)("the examples of %s work", async (page) => {
  for (const line of examplesOf(page)) {
    const [, file] = runElsewhere.find(([pattern]) => pattern.test(line)) ?? [];
    if (file) {
      expect(existsSync(join(checkout, file)), file).toBe(true);
      continue;
    }
    const { code, output } = await shell(line);
    expect(code, `${line}\n${output}`).toBe(exitCodes[line] ?? 0);
  }
});
