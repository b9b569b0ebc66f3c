import { beforeAll, expect, test } from "vitest";
import { ask, hermesReleases, hostPaths, output } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { apiKey, exits, read, realHermes, runOf, tinyHermes, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const pinned = (version: keyof typeof hermesReleases) => ({ version, commit: hermesReleases[version].commit });
let host, project, defaults;

beforeAll(() => {
  [host] = fleet.hosts;
  project = fleet.project;
  defaults = project.inventory.defaults;
});

const answer = () => ask(host, { key: apiKey, text: "hello" });

test("a host with no uv installs from PyPI by pip", async () => {
  await output(host.root(`mv ${hostPaths.uv} ${hostPaths.uv}.off`));
  defaults.hermes = tinyHermes;
  await applyTo(project, host).finally(() => output(host.root(`mv ${hostPaths.uv}.off ${hostPaths.uv}`)));
  expect(await read(host, "cat ~/.hermes-fleet/current/venv/lib/*/*/hermes_agent-*/INSTALLER")).toBe("pip");
});

test("the pinned commit's own installer runs with nothing but the host's mirror settings", async () => {
  defaults.hermes = pinned("0.19.0");
  await applyTo(project, host);
  expect(await answer()).toBe("mock heard: hello");
});

test.for([
  ["a host with only a mirror, on 0.22", pinned("0.22.2"), "set HTTPS_PROXY in hermes.installEnv"],
  ["a wrong version", { ...pinned("0.18.2"), version: "0.18.9" }, "is Hermes 0.18.2, not the declared 0.18.9"],
  ["browser tools that cannot be had", { ...pinned("0.19.0"), browser: true }, "did not install the browser tools"],
  ["a branch that is not there", { ...pinned("0.22.2"), branch: "nightly" }, "Remote branch nightly not found"],
] as const)("%s fails before the old gateway is touched", async ([, hermes, message]) => {
  const run = await runOf(host);
  defaults.hermes = hermes;
  expect(await refusalOf(project, host)).toContain(message);
  expect(await runOf(host)).toBe(run);
});

test("HERMES_REPO_URL is followed even by an installer that does not know it", async () => {
  await read(host, `mv ~/.gitconfig ~/.gitconfig.off; git config --global safe.directory ${hostPaths.repository}`);
  defaults.hermes = { ...pinned("0.18.2"), installEnv: { HERMES_REPO_URL: `file://${hostPaths.repository}` } };
  await applyTo(project, host).finally(() => read(host, "mv ~/.gitconfig.off ~/.gitconfig"));
  expect(await read(host, "~/.local/bin/hermes --version")).toContain("v0.18.2");
});

test("doctor says what a host with only a mirror can do about 0.22, until it has a proxy", async () => {
  const report = async (installEnv) => {
    defaults.hermes = { ...pinned("0.22.2"), installEnv };
    project.declare();
    return (await project.fleet("doctor")).output;
  };
  expect(await report({})).toContain("set HTTPS_PROXY in hermes.installEnv");
  expect(await report({ HTTPS_PROXY: fleet.index.installEnv.http_proxy })).not.toContain("mirror");
});

const inPython = (program) =>
  read(host, `$(ls ~/.hermes-fleet/current/{,src/}venv/bin/python 2>/dev/null) -I -c '${program}'`);

test.for([
  ["PyPI", realHermes],
  ["upstream's installer", pinned("0.19.0")],
] as const)(
  "a release from %s gets the declared packages, and fails on one that does not exist",
  async ([, hermes]) => {
    const run = await runOf(host);
    defaults.hermes = { ...hermes, packages: ["roman == 4.2", "no-such-package"] };
    expect(await refusalOf(project, host)).toMatch(/no-such-package[^]*together with hermes.packages/);
    expect(await runOf(host)).toBe(run);

    defaults.hermes = { ...hermes, packages: ["roman == 4.2"] };
    await applyTo(project, host);
    expect(await inPython("import roman; print(roman.toRoman(19))")).toBe("XIX");
  },
);

const withManager = (options) => ({ ...pinned("0.22.2"), installEnv: fleet.index.installEnv, ...options });
const tools = () =>
  read(host, "cd ~/.hermes-fleet/current/tools; echo $(ls -d agent-browser-* cua-driver-* | cut -c1-3)");

test.for([
  ["the browser", /agent-browser/, { browser: true, computerUse: false }, "and hermes.browser asks for it"],
  ["the driver", /cua-driver/, { browser: false, computerUse: true }, "and hermes.computerUse asks for it"],
] as const)(
  "%s that is declared and cannot be downloaded fails the install",
  async ([, withheld, options, message]) => {
    const run = await runOf(host);
    fleet.index.withheld = withheld;
    defaults.hermes = withManager(options);
    expect(await refusalOf(project, host).finally(() => delete fleet.index.withheld)).toContain(message);
    expect(await runOf(host)).toBe(run);
  },
);

test("the installer of 0.22 leaves the user's shell files and command alone", async () => {
  const look = "cat ~/.bashrc ~/.profile ~/.local/bin/hermes";
  const before = await read(host, look);
  defaults.hermes = withManager({ browser: true, computerUse: true });
  await applyTo(project, host);
  expect(await answer()).toBe("mock heard: hello");
  expect([await read(host, look), await tools()]).toEqual([before, "age cua"]);
});

test("a release without the browser tools lacks them, though the one before it, which is kept, has them", async () => {
  defaults.hermes = withManager({ browser: false });
  expect((await applyTo(project, host)).changes).toContainEqual(expect.objectContaining({ key: "options" }));
  expect(await tools()).toBe("cua");
  expect((await driftOn(project, host)).status).toBe("clean");

  await exits(0, project.fleet("rollback", "--host", host.name, "--yes"));
  expect(await tools()).toBe("age cua");
});
