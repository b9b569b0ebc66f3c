// One host's life on real Hermes 0.22, which has a package manager of its own. Each test continues from the one before.
import { expect, test, vi } from "vitest";
import { ask } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { apiKey, exits, pmHermes, read, runOf, useFleet } from "../support/fleet.js";
import { applyThenOffline, commitOn, inHermes, venvsOn } from "../support/package-manager.js";

const coderKey = "coder-marker-8d21c7f04b6e9a35";
const fleet = useFleet({ hermes: { ...pmHermes, packages: ["roman==4.2"] }, env: { CODER_KEY: coderKey } });

const up = () => fleet.project.pulumi("up", "--yes", "--skip-preview");
const answers = () =>
  Promise.all([
    ask(fleet.hosts[0], { key: apiKey, text: "hello" }),
    ask(fleet.hosts[0], { key: coderKey, text: "hello", profile: "coder" }),
  ]);
const bothAnswer = ["mock heard: hello", "coding heard: hello"];
const plugin = (name, requirement, folder = ".") => ({
  [`${folder}/plugin.yaml`]: `name: ${name}\npython_dependencies: ["${requirement}"]`,
  [`${folder}/__init__.py`]: "def register(context): pass",
});

test("a plain pulumi up installs it with a declared package, and the default agent and a shared profile answer", async () => {
  const { project, hosts } = fleet;
  const coder = { config: { model: { default: "coding" } }, env: { API_SERVER_KEY: { secret: { env: "CODER_KEY" } } } };
  Object.assign(project.inventory.hosts.h1, { config: { approvals: { mode: "manual" } }, profiles: { coder } });
  project.declare();
  await exits(0, project.fleet("env"));
  await exits(0, project.pulumi("up", "--yes"));

  expect(await answers()).toEqual(bothAnswer);
  expect(await inHermes(hosts[0], "import roman; print(roman.toRoman(22))")).toBe("XXII");
  expect((await exits(0, project.json("status"))).hosts.h1.status).toBe("serving");
  await exits(0, project.fleet("drift"));
}, 600_000);

test("hermes-acp and hermes-agent run the current release, and Hermes leaves them as they are", async () => {
  const [host] = fleet.hosts;
  expect(await read(host, "~/.local/bin/hermes-acp --version")).toContain("0.22.2");
  expect(await read(host, "~/.local/bin/hermes-agent --help")).toMatch(/usage|synopsis/i);
  expect(await read(host, "grep -c hermes-fleet/current/ ~/.local/bin/hermes-a* | cut -d: -f2")).toBe("1\n1");
});

test("an edited key and a lost choice of venv are drift, and up repairs both with the index off", async () => {
  const { project, hosts, index } = fleet;
  const venvs = await venvsOn(hosts[0]);
  await read(hosts[0], "sed -i 's/manual/off/' ~/.hermes/config.yaml && rm -r ~/.hermes/installs");
  expect((await exits(2, project.json("drift"))).hosts.h1.changes).toMatchObject([
    { key: "approvals.mode", cause: "edited" },
    { kind: "release", key: "dependencies", cause: "edited" },
  ]);

  index.withheld = /./;
  await exits(0, up()).finally(() => delete index.withheld);
  await exits(0, project.fleet("drift"));
  expect([await answers(), await venvsOn(hosts[0])]).toEqual([bothAnswer, venvs]);
});

test("a plugin whose dependency conflicts, or that the catalog lacks, fails before the gateway is touched", async () => {
  const { project, hosts } = fleet;
  const [run, spec] = [await runOf(hosts[0]), project.inventory.hosts.h1];
  const { installEnv } = project.inventory.defaults.hermes;
  // Hermes first asks its makers for a newer catalog, which the lab's index refuses.
  installEnv.https_proxy = installEnv.http_proxy;
  const commit = await commitOn(hosts[0], "clash", plugin("clash", "roman<4"));
  vi.stubEnv("CODER_KEY", coderKey);

  spec.plugins = { clash: { git: "/home/agent/clash", commit } };
  expect(await refusalOf(project, hosts[0])).toMatch(/hermes-plugin-clash[^]*roman<4[^]*cannot be installed together/);
  spec.plugins = { nowhere: { catalog: true, commit } };
  expect(await refusalOf(project, hosts[0])).toContain("catalog has no plugin nowhere");
  delete spec.plugins;
  expect(await runOf(hosts[0])).toBe(run);
  expect((await driftOn(project, hosts[0])).status).toBe("clean");
});

test("a catalog plugin's dependency is built beside the serving gateway, and nothing is built after that", async () => {
  const { project, hosts } = fleet;
  const commit = await commitOn(hosts[0], "lab", plugin("notes", "inflection==0.5.1", "plugins/notes"));
  await read(hosts[0], "git config --global url./home/agent/lab.insteadOf https://plugins.invalid/lab.git");
  project.inventory.hosts.h1.profiles.coder.plugins = { notes: { catalog: true, commit } };
  const before = await venvsOn(hosts[0]);

  expect((await applyThenOffline(fleet, hosts[0])).late).toEqual([]);
  expect(await answers()).toEqual(bothAnswer);
  expect(await inHermes(hosts[0], "import inflection, roman; print(inflection.pluralize('venv'))")).toBe("venvs");
  expect(await venvsOn(hosts[0])).toHaveLength(before.length + 1);
  expect((await driftOn(project, hosts[0])).status).toBe("clean");
});

test("parking that profile goes back to the earlier venv, and builds none", async () => {
  const { project, hosts } = fleet;
  const before = await venvsOn(hosts[0]);
  project.inventory.hosts.h1.profiles.coder.parked = true;
  await applyTo(project, hosts[0]);
  expect(await inHermes(hosts[0], "import importlib.util as u; print(u.find_spec('inflection'))")).toBe("None");
  expect(await venvsOn(hosts[0])).toEqual(before);
});
