import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { ask, hermesReleases, hostPaths, output } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { apiKey, read, runOf, tinyHermes, useFleet } from "../support/fleet.js";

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
  ["a wrong version", { ...pinned("0.18.2"), version: "0.18.9" }, "is Hermes 0.18.2, not the declared 0.18.9"],
  ["browser tools that cannot be had", { ...pinned("0.19.0"), browser: true }, "did not install the browser tools"],
  ["a branch that is not there", { ...pinned("0.21.0"), branch: "nightly" }, "Remote branch nightly not found"],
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

test("the later installer builds a release that serves, and leaves the user's shell files and command alone", async () => {
  const look = "cat ~/.bashrc ~/.profile ~/.local/bin/hermes";
  const before = await read(host, look);
  defaults.hermes = pinned("0.21.0");
  await applyTo(project, host);
  expect(await answer()).toBe("mock heard: hello");
  expect(await read(host, look)).toBe(before);
  expect(await read(host, "readlink ~/.hermes-fleet/current/python")).toContain("/tools/python-3.11-");
  expect((await driftOn(project, host)).status).toBe("clean");
});

test("the browser tools and computer use can be turned off, and on again", async () => {
  const standIn = readFileSync(new URL("../lab/stand-ins/later-tools.sh", import.meta.url), "utf8");
  await read(host, `cat >~/install.sh <<'SCRIPT'\n${standIn}SCRIPT`);
  const tools = () => read(host, "cd ~/.hermes-fleet/tools/tools; echo $(cat agent-browser cua-driver)");
  const later = { ...pinned("0.21.0"), installer: "~/install.sh" };
  const choices = [
    [{ browser: false, computerUse: false }, "skipped skipped"],
    [{ browser: true, computerUse: false }, "installed skipped"],
    [{}, "installed installed"],
    // The release before this one is still on disk, but the tools that the two share have changed since.
    [{ browser: true, computerUse: false }, "installed skipped"],
  ] as const;
  for (const [options, state] of choices) {
    defaults.hermes = { ...later, ...options };
    expect((await applyTo(project, host)).changes).toContainEqual(expect.objectContaining({ key: "options" }));
    expect(await tools()).toBe(state);
  }
});
