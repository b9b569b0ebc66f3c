// The four changes that faults interrupt. Each says how to set it up, how to run it, and what old and new look like.
import { join } from "node:path";
import { standInVersions } from "../lab/index.js";
import { exits, gatewayUnit } from "../support/fleet.js";
import { checkout } from "../support/project.js";

const bin = join(checkout, "bin/hermes-fleet.js");
const versions = [standInVersions.healthy, standInVersions.newerSchema];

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

export const scenarios = {
  "first install": byUp({
    prepare: async (victim) => {
      await victim.root("loginctl disable-linger agent; systemctl stop user@$(id -u agent).service");
      await victim.agent("rm -rf .hermes-fleet .config/systemd .local/bin/hermes .hermes");
    },
  }),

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
      start: () =>
        victims.map(({ name }) => project.start(bin, ["restore", hosts[name].fetchedTo, "--host", name, "--yes"])),
    };
  },
};
