// The changes that faults interrupt. Each says how to set it up, how to run it, and what old and new look like.
import { join } from "node:path";
import { expect } from "vitest";
import { standInVersions } from "../lab/index.js";
import { exits, gatewayUnit, read } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const bin = join(checkout, "bin/hermes-fleet.js");
const versions = [standInVersions.healthy, standInVersions.newerSchema];
const theirUnit = "hermes-gateway.service";

/** A generation is stamped on every part of a host, so that a mixture of two shows. */
function declare(project, generation, version = project.inventory.defaults.hermes.version) {
  const { defaults } = project.inventory;
  defaults.hermes.version = version;
  defaults.config.model.default = defaults.env.GENERATION = `g${generation}`;
  defaults.gateway = { environment: { GENERATION: `g${generation}` } };
  project.declare();
}

/** What a host holds and serves. It throws while the host is between two states. */
export async function stateOf(victim) {
  const text = await victim.agent(`
    [ ! -e .hermes-fleet/transaction ] || { echo a transaction is open >&2; exit 1; }
    [ ! -e .hermes/.drain_request.json ] || { echo it is left draining >&2; exit 1; }
    stamp() { grep -aohE '\\bg[0-9]+\\b' "$@" 2>/dev/null | head -n1; }
    pid=$(systemctl --user show -P MainPID ${gatewayUnit} 2>/dev/null || true)
    echo config=$(stamp .hermes/config.yaml) env=$(stamp .hermes/.env) unit=$(stamp .config/systemd/user/${gatewayUnit})
    echo process=$(stamp /proc/$pid/environ) linked=$(readlink .hermes-fleet/current | grep -oE '0\\.19\\.[0-9]+')
    echo running=$(grep -aoE '0\\.19\\.[0-9]+' /proc/$pid/cmdline 2>/dev/null | head -n1)
    echo serving=$(grep -E "\\"pid\\": ?$pid,.*\\"gateway_state\\": ?\\"running\\"" .hermes/gateway_state.json 2>/dev/null | wc -l)
    echo secret=$(grep -cs ^API_SERVER_KEY= .hermes/.env) held=$(ls .hermes-fleet/hold.json 2>/dev/null | wc -l)
    [ ! -f .config/systemd/user/${theirUnit} ] || echo theirs=$(systemctl --user is-active ${theirUnit})
    echo memory=$(cat .hermes/memories/MEMORY.md)`);
  return Object.fromEntries(text.split(/\s+/).map((pair) => pair.split("=")));
}

function declaredState({ inventory: { defaults } }, memory) {
  const [stamp, { version }] = [defaults.env.GENERATION, defaults.hermes];
  return {
    config: stamp,
    env: stamp,
    unit: stamp,
    process: stamp,
    linked: version,
    running: version,
    serving: "1",
    secret: "1",
    held: "0",
    memory,
  };
}

const remember = (victims, memory) =>
  Promise.all(
    victims.map((victim) => victim.agent(`mkdir -p .hermes/memories; echo ${memory} >.hermes/memories/MEMORY.md`)),
  );

/** A change that `up` makes. `prepare` readies the hosts, and `version` picks the release to go to. */
const byUp =
  ({ prepare = () => {}, version = (current) => current }) =>
  async ({ project, victims }, generation) => {
    const memory = `memory-${generation}`;
    await Promise.all(victims.map(prepare));
    await remember(victims, memory);
    const before = await stateOf(victims[0]);
    declare(project, generation, version(project.inventory.defaults.hermes.version));
    return { before, after: declaredState(project, memory), start: () => [project.start(bin, ["up", "--yes"])] };
  };

async function wipe(victim) {
  await victim.root("loginctl disable-linger agent; systemctl stop user@$(id -u agent).service");
  await victim.agent("rm -rf .hermes-fleet .config/systemd .local/bin/hermes .hermes");
}

const down = { process: "", running: "", serving: "0" };

/** A command that leaves a hold, which `start` lifts again. */
const holding = { drift: { old: "clean", new: "held" }, recovery: ["start"] };

export const scenarios = {
  "first install": byUp({ prepare: wipe }),

  "config change": byUp({}),

  update: byUp({
    // With no other release on disk and an old stamp on the config, the update installs and migrates.
    prepare: (victim) =>
      victim.agent(`
        for release in .hermes-fleet/releases/*; do [ "$release" -ef .hermes-fleet/current ] || rm -rf "$release"; done
        sed -i '/^_config_version/d' .hermes/config.yaml; echo '_config_version: 32' >>.hermes/config.yaml`),
    version: (current) => versions.find((version) => version !== current),
  }),

  async restore({ project, victims }, generation) {
    const [archived, recent] = [`archived-${generation}`, `memory-${generation}`];
    await remember(victims, archived);
    const { hosts } = await exits(0, project.json("backup", "--to", `archives-${generation}`));
    await remember(victims, recent);
    return {
      before: declaredState(project, recent),
      after: declaredState(project, archived),
      drift: { old: "clean", new: "clean" },
      start: () =>
        victims.map(({ name }) => project.start(bin, ["restore", hosts[name].fetchedTo, "--host", name, "--yes"])),
    };
  },

  async rollback({ project, victims }, generation) {
    const memory = `memory-${generation}`;
    await remember(victims, memory);
    const earlier = await stateOf(victims[0]);
    const { config, env } = project.inventory.defaults;
    config.model.default = env.GENERATION = `g${generation}`;
    project.declare();
    await exits(0, project.fleet("up", "--yes"));
    const start = () => [project.start(bin, ["rollback", "--yes"])];
    return { ...holding, before: await stateOf(victims[0]), after: { ...earlier, held: "1" }, start };
  },

  async stop({ project, victims }, generation) {
    await remember(victims, `memory-${generation}`);
    const before = await stateOf(victims[0]);
    const start = () => [project.start(bin, ["stop", "--yes"])];
    // With no room for a hold, the agent is stopped all the same, and the command says so.
    const unrecorded = { state: { ...before, ...down }, said: "the hold could not be written" };
    return { ...holding, before, after: { ...before, ...down, held: "1" }, unrecorded, start };
  },

  async retire({ project, victims }, generation) {
    await remember(victims, `memory-${generation}`);
    const before = await stateOf(victims[0]);
    const start = () => victims.map(({ name }) => project.start(bin, ["retire", name, "--yes", "--to", "retired"]));
    return { ...holding, before, after: { ...before, ...down, unit: "", linked: "", secret: "0", held: "1" }, start };
  },

  async adoption(harness, generation) {
    const { defaults } = harness.project.inventory;
    defaults.adopt = true;
    const unit = "[Service]\\nExecStart=%h/venv/bin/hermes gateway run\\n[Install]\\nWantedBy=default.target\\n";
    const prepare = async (victim) => {
      await wipe(victim);
      await victim.root("loginctl enable-linger agent; systemctl start user@$(id -u agent).service");
      await victim.agent(`
        [ -d venv ] || { uv venv -q venv && uv pip install -q -p venv hermes-agent==${defaults.hermes.version}; }
        mkdir -p .hermes .config/systemd/user && echo 'mine: true' >.hermes/config.yaml
        printf '${unit.replace("%", "%%")}' >.config/systemd/user/${theirUnit}
        systemctl --user -q enable --now ${theirUnit}
        until grep -qs running .hermes/gateway_state.json; do sleep 0.1; done`);
    };
    return byUp({ prepare })(harness, generation);
  },

  /** Each host is struck while it takes in the agent of a spare host, which must keep its copy. */
  async move({ project, victims, spares }, generation) {
    const [moved, recent] = [`moved-${generation}`, `memory-${generation}`];
    if (!project.inventory.hosts[spares[0].name]) {
      for (const { name } of spares) project.inventory.hosts[name] = { ssh: name, parked: true };
      project.declare();
      await exits(0, project.fleet("up", "--yes"));
    }
    await Promise.all(
      spares.map((spare) => read(spare, `mkdir -p .hermes/memories; echo ${moved} >.hermes/memories/MEMORY.md`)),
    );
    await remember(victims, recent);
    const before = await stateOf(victims[0]);
    return {
      before,
      after: { ...before, memory: moved },
      drift: { old: "clean", new: "clean" },
      start: () => victims.map(({ name }, index) => project.start(bin, ["move", spares[index].name, name, "--yes"])),
      check: async () => {
        for (const spare of spares) expect(await read(spare, "cat .hermes/memories/MEMORY.md")).toBe(moved);
      },
    };
  },
};
