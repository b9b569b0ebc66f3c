// A host where someone ran the installer of a release that has its own package manager. Each test continues from the
// one before.
import { afterAll, expect, test, vi } from "vitest";
import { parse } from "yaml";
import { ask, hermesReleases } from "../lab/index.js";
import { applyTo, driftOn, refusalOf } from "../support/direct.js";
import { addEndlessJobs, endlessOf, endlessOn, makeJobsDue, untilEndless } from "../support/endless-jobs.js";
import { apiKey, exits, read, useFleet } from "../support/fleet.js";

const fleet = useFleet();
const { commit, installer } = hermesReleases["0.22.2"];
const say = (text: string) => ask(fleet.hosts[0], { key: apiKey, text, session: "one" });
afterAll(() => void vi.unstubAllEnvs());

test("scan reads its version from the tag, its opt-outs and the profiles that it serves", async () => {
  const { project, model, index, hosts } = fleet;
  const [host] = hosts;
  await read(
    host,
    `set -e
    loginctl enable-linger
    http_proxy=${index.installEnv.http_proxy} bash ${installer} --commit ${commit} --non-interactive \\
      --skip-browser --skip-computer-use
    PATH=~/.local/bin:$PATH
    echo API_SERVER_KEY=${apiKey} >~/.hermes/.env
    echo 'model: { provider: custom, default: mock, base_url: "${model.url}" }' >~/.hermes/config.yaml
    hermes profile create coder && hermes profile create resting
    hermes gateway install </dev/null`,
  );
  await expect
    .poll(() => read(host, "cat ~/.hermes/gateway_state.json || true"), { timeout: 120_000, interval: 500 })
    .toMatch(/^(?=[^]*"gateway_state": ?"running")(?=[^]*"resting")/);
  await read(host, "~/.local/bin/hermes -p resting gateway stop");
  await say("remember the lighthouse");

  const { sshConfig } = project.inventory;
  project.declare({ sshConfig });
  const { stdout } = await exits(0, project.fleet("scan", "h1"));
  expect(stdout).not.toContain(apiKey);
  expect(stdout).toContain("profile resting is left out");
  const { h1 } = parse(stdout).hosts;
  expect(h1.hermes).toEqual({ version: "0.22.2", method: "installer", commit, browser: false, computerUse: false });
  expect(h1.adopt).toBe(true);
  expect(Object.keys(h1.profiles)).toEqual(["coder"]);
  expect(h1.profiles.coder?.standalone).toBeUndefined();

  h1.hermes.installEnv = index.installEnv;
  project.declare({ sshConfig, hosts: { h1 } });
  await exits(0, project.fleet("check"));
}, 600_000);

test("adoption retires its unit, and keeps its conversation and its own install", async () => {
  const { project, model, hosts } = fleet;
  const [host] = hosts;
  const { h1 } = project.inventory.hosts;
  vi.stubEnv("H1_API_SERVER_KEY", apiKey);
  await addEndlessJobs(host, ["default"]);
  await makeJobsDue(host);
  await untilEndless(host, endlessOf(["default"]));
  Object.assign(h1, { adopt: false, gateway: { drainLimit: "0s" } });
  expect(await refusalOf(project, host)).toMatch(/hermes-gateway\.service[^]*adopt: true/);
  h1.adopt = true;
  await applyTo(project, host);

  expect(await driftOn(project, host)).toMatchObject({ status: "clean" });
  const gateways = await read(host, "pgrep -af '[g]ateway run'");
  expect(gateways.split("\n")).toEqual([expect.stringContaining(".hermes-fleet")]);
  expect(JSON.parse(await read(host, "cat ~/.hermes/gateway_state.json")).served_profiles).toEqual([
    "default",
    "coder",
  ]);
  expect(await read(host, "find ~/.config/systemd/user -name 'hermes-gateway*'")).toBe("");
  expect(await read(host, "python3 -m zipfile -l ~/.hermes-fleet/backups/*.zip")).not.toMatch(
    /^(hermes-agent|installs|tools|cache\/uv)\/\S/m,
  );
  await say("what was it?");
  const turn = model.requests.findLast(({ messages }) => messages.at(-1).content === "what was it?");
  expect(JSON.stringify(turn.messages)).toContain("remember the lighthouse");
  expect(await read(host, "~/.hermes/hermes-agent/.hermes/bin/hermes --version")).toContain("0.22.2");
}, 600_000);

test("a job that the retired gateway started is the agent's, and ends with a stop", async () => {
  const [host] = fleet.hosts;
  expect(await endlessOn(host)).toEqual(endlessOf(["default"]));
  await exits(0, fleet.project.fleet("stop", "--host", "h1", "--no-drain"));
  expect(await endlessOn(host)).toEqual([]);
});
