// Releases as folders in a temporary home, read and pruned by the real scripts.
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { release as kind } from "../../../components/hermes/host/release.js";
import { layoutOf } from "../../../src/converge/layout.js";
import { observe } from "../../../src/converge/observe.js";
import { PlanPart } from "../../../src/converge/plan.js";
import { changesPlugins } from "../../../components/hermes/host/dependencies.js";
import { prune } from "../../../components/hermes/host/steps.js";
import { prelude } from "../../../src/converge/scripts.js";
import { sha256 } from "../../../src/hash.js";
import { Redactor } from "../../../src/secrets/redact.js";
import { project } from "../../unit/inventory/project.js";

const commit = "a".repeat(40);

function account() {
  const machine = { platform: "linux-x64", user: "agent", home: realpathSync(project({})) } as const;
  const layout = layoutOf(machine);
  const bytes = (script: string) =>
    execFileSync("/bin/sh", { cwd: machine.home, input: `${prelude(machine)}\n${script}` });
  const sh = (script: string) => bytes(script).toString().trim();
  const host = { run: async (_, script) => sh(script), runForBytes: async (_, script) => bytes(script) };
  const hermesHome = `${machine.home}/.hermes`;
  const keyOf = (name: string) => sha256(`${layout.releases}/${name}/src`).slice(0, 16);

  /** `earlier` is the layout of a hermes-fleet that left the package manager's state outside the release. */
  function add(name: string, { earlier = false, python = "python-1", options = "defaults" } = {}) {
    const [folder, key] = [`${layout.releases}/${name}`, keyOf(name)];
    const venv = `${folder}/installs/${key}/environments/one/venv`;
    const facts = JSON.stringify({ packages: { venv: { environment: venv, extras: ["all", "slack"] } } }, null, 1);
    sh(`set -e
      mkdir -p ${folder}/src/pm ${folder}/src/.git ${hermesHome}/installs/${key} ${layout.tools}/tools/${python}
      echo ${commit} >${folder}/src/.git/HEAD
      echo 'installer 0.22.2 - ${options} 50 hermes' >${folder}/release
      echo >${folder}/hermes && chmod +x ${folder}/hermes
      ln -sfn ${folder} ${layout.current}`);
    if (earlier) return sh(`mkdir -p ${layout.tools}/installs/${key} ${hermesHome}/installs/${key}/environments`);
    return sh(`set -e
      mkdir -p ${venv}/lib/python3/site-packages/My_Tool-1.dist-info ${folder}/tools ${hermesHome}/plugins/hermes-fleet-packages
      touch ${venv}/pyvenv.cfg ${hermesHome}/plugins/hermes-fleet-packages/plugin.yaml
      ln -s ${layout.tools}/tools/${python} ${folder}/tools
      ln -s ${folder}/installs/${key}/environments ${hermesHome}/installs/${key}
      echo '${facts}' >${hermesHome}/installs/${key}/facts.json`);
  }

  async function plan(more = {}) {
    const declared = { version: "0.22.2", method: "installer", commit, extras: [], modules: [], hermesHome, ...more };
    const observed = await observe(host, kind.probes(declared, undefined, { machine, layout }));
    const [plan, earlier, lookFurther] = [new PlanPart(), new PlanPart(), (probes) => observed.add(host, probes)];
    const planning = { machine, layout, observed, plan, earlier, lookFurther, redactor: new Redactor() };
    await kind.plan(declared, undefined, planning);
    return { ...plan, ...plan.steps };
  }
  return { sh, add, plan, keyOf, layout, prune: (...keep: string[]) => prune(keep, hermesHome).run(host) };
}

test.for([
  ["nothing", ":", {}, []],
  ["an extra that is there", ":", { extras: ["slack"] }, []],
  ["an extra that is not", ":", { extras: ["telegram"] }, ["extras"]],
  ["the choice of venv", "rm .hermes/installs/*/facts.json", {}, ["dependencies"]],
  ["a damaged choice", "for one in .hermes/installs/*; do echo { >$one/facts.json; done", {}, ["dependencies"]],
  ["the link to the venvs", "rm .hermes/installs/*/environments", {}, ["dependencies"]],
  ["a declared package", "rmdir .hermes/installs/*/environments/*/venv/lib/*/*/My*", {}, ["packages"]],
  ["the plugin that keeps the packages", "rm -r .hermes/plugins", {}, ["packages"]],
] as const)("a package manager's release that lacks %s is not built again", async ([, script, more, keys]) => {
  const { sh, add, plan, layout } = account();
  add("one", { options: "packages=my-tool>=1" });
  sh(script);
  const { changes, stage, changedPaths } = await plan({ options: { packages: ["my-tool>=1"] }, ...more });
  expect([changes.map(({ key }) => key), stage]).toEqual([keys, []]);
  expect(changedPaths.includes(layout.current)).toBe(keys.length > 0);
});

test("a release whose state is outside it is built again", async () => {
  const { add, plan } = account();
  add("one", { earlier: true });
  const { changes, stage } = await plan();
  expect([changes, stage]).toMatchObject([[{ key: "dependencies" }], [{ doing: "installing Hermes 0.22.2" }]]);
});

describe("pruning", () => {
  test("takes a release's state and tools with it, and leaves a checkout of the user's alone", async () => {
    const { sh, add, prune, keyOf } = account();
    add("earliest", { earlier: true, python: "python-0" });
    add("old", { python: "python-1" });
    add("previous", { python: "python-2" });
    add("new", { python: "python-2" });
    sh("mkdir -p .hermes/installs/theirs/environments");
    await prune("new", "previous");
    expect(sh("ls .hermes/installs").split("\n")).toEqual([...[keyOf("new"), keyOf("previous")].sort(), "theirs"]);
    expect(sh("cd .hermes-fleet; ls releases; ls tools/tools; ls tools/installs")).toBe("new\nprevious\npython-2");
  });

  test("keeps every tool while a release that does not link to its own is kept", async () => {
    const { sh, add, prune, keyOf } = account();
    add("previous", { earlier: true, python: "python-0" });
    add("new", { python: "python-1" });
    await prune("new", "previous");
    expect(sh("ls .hermes-fleet/tools/tools")).toBe("python-0\npython-1");
    expect(sh("ls .hermes/installs")).toContain(keyOf("previous"));
  });
});

test.for([
  ["a plugin switched on", { changes: [{ kind: "keys", item: "/h/config.yaml", key: "plugins.enabled[a]" }] }, true],
  [
    "a memory provider",
    { changes: [{ kind: "keys", item: "/h/profiles/a/config.yaml", key: "memory.provider" }] },
    true,
  ],
  ["the whole section", { changes: [{ kind: "keys", item: "/h/config.yaml", key: "plugins" }] }, true],
  ["another key", { changes: [{ kind: "keys", item: "/h/config.yaml", key: "memory.limit" }] }, false],
  ["a file's mode", { changes: [{ kind: "keys", item: "/h/config.yaml" }] }, false],
  ["a profile that is parked", { moves: [{ from: "/h/profiles/a", to: "/h/profiles/.off/a" }] }, true],
  ["a move elsewhere", { moves: [{ from: "/home/a", to: "/home/b" }] }, false],
  ["a tombstone", { writes: [{ path: "/h/profiles/.deleted/a" }] }, true],
  ["a persona", { writes: [{ path: "/h/SOUL.md" }] }, false],
] as const)("the venv is looked at again for %s: %j", ([, parts, expected]) => {
  expect(changesPlugins(Object.assign(new PlanPart(), parts), "/h")).toBe(expected);
});
