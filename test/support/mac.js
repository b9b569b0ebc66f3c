// Simulated Macs, with Linux hosts if wanted, in one project; and the questions that tests ask of a Mac.
import { afterAll, beforeAll } from "vitest";
import { freePort } from "../lab/free-port.js";
import { startLab, startModel } from "../lab/index.js";
import { startMac } from "../lab/mac/index.js";
import { apiKey, read, rolloutFor, tinyHermes, withIndex } from "./fleet.js";
import { Project } from "./project.js";

export const gatewayLabel = "ai.hermes.fleet.gateway";

/** Options of `startMac` with which launchd answers in each of the other reported ways. */
export const unusualLaunchd = {
  ...{ bootstrapWithoutLogin: 5, printWithoutLogin: 112, bootstrapWhenDisabled: 119, bootstrapWhileStopping: 37 },
  ...{ bootoutWhileRunning: 36, hidesLoadErrors: true, bootstrapLeavesJobWaiting: true, disableStopsJob: true },
  ...{ kickstartWaitsForThrottle: true, overridesNeedLogin: true, printsDisabledAsBoolean: true },
  ...{ printsExitReason: true, processGroupSignal: "SIGTERM", jobsGetHome: true, macosVersion: "26.1" },
  ...{ onDemandOnly: true, bootoutEndsDescendants: true, losesPathEvents: true, addsVariables: true },
};

/**
 * Like `useFleet`. `macs` holds the options of `startMac` for each Mac, and `linux` counts Linux hosts, which need root.
 * The result gets `macs`, `hosts` (Linux), `model`, `index` and `project`. Every Mac is declared with its `admin` login. Macs
 * share this machine's network, so each has an `apiPort` of its own.
 */
export function useMacs({ macs = [{}], linux = 0, hermes = tinyHermes, env = {}, proveKeys, reply, docker } = {}) {
  const fleet = { macs: [], hosts: [] };
  beforeAll(async () => {
    for (const [index, options] of macs.entries()) {
      const mac = await startMac({ name: `m${index + 1}`, timeScale: 0.1, ...options });
      fleet.macs.push(Object.assign(mac, { apiPort: await freePort() }));
    }
    if (linux > 0) fleet.hosts = (fleet.lab = await startLab({ hosts: linux, docker })).hosts;
    fleet.model = await startModel({ address: fleet.lab?.controllerAddress ?? "127.0.0.1", ...(reply && { reply }) });

    const project = (fleet.project = new Project({ TEST_API_KEY: apiKey, ...env }));
    const configs = [...fleet.macs, ...(fleet.lab ? [fleet.lab] : [])].map(({ sshConfig }) => sshConfig);
    project.write("ssh_config", configs.map((path) => `Include "${path}"\n`).join(""));
    project.declare({
      sshConfig: (fleet.sshConfig = `${project.root}/ssh_config`),
      defaults: {
        hermes: await withIndex(fleet, hermes, fleet.lab?.controllerAddress),
        config: { model: { provider: "custom", default: "mock", base_url: fleet.model.url } },
        env: { API_SERVER_KEY: { secret: { env: "TEST_API_KEY" } } },
        rollout: rolloutFor(hermes, proveKeys),
      },
      hosts: Object.fromEntries([
        ...fleet.macs.map(({ name, user, admin, platform, apiPort }) => [
          name,
          { ssh: name, user, admin, platform, env: { API_SERVER_PORT: `${apiPort}` } },
        ]),
        ...fleet.hosts.map(({ name }) => [name, { ssh: name, user: "agent", platform: "linux-x64" }]),
      ]),
    });
  });
  afterAll(async () => {
    fleet.project?.remove();
    await fleet.model?.close();
    await fleet.index?.close();
    await Promise.all([...fleet.macs.map((mac) => mac.stop()), fleet.lab?.stop()]);
  });
  return fleet;
}

/** The top-level fields of `launchctl print`, such as `state` and `pid`. Undefined when the job is not loaded. */
export async function printJob(mac, label = gatewayLabel, domain = "gui") {
  const { code, stdout } = await mac.run(
    `launchctl print ${domain === "system" ? domain : `${domain}/${mac.uid}`}/${label}`,
  );
  if (code !== 0) return undefined;
  return Object.fromEntries([...stdout.matchAll(/^\t(\w[^=\n]*) = (.*)$/gm)].map(([, name, value]) => [name, value]));
}

/** Differs after every start of the gateway. Empty while it is not running. */
export function gatewayRunOf(mac, home = "~/.hermes") {
  return read(
    mac,
    `run=$(cat ${home}/gateway.pid 2>/dev/null)
    pid=$(echo "$run" | sed -n 's/^{"pid": *\\([0-9]*\\).*/\\1/p')
    case $(ps -p "$pid" -o command= 2>/dev/null) in *"gateway run"*) echo "$run" ;; esac`,
  );
}

/** Where each of our jobs is loaded, and where it has a plist, as sorted lines such as `gui gateway`. */
export async function jobsOf(mac) {
  const listing = await read(
    mac,
    `for domain in gui/${mac.uid} user/${mac.uid} system; do
      launchctl print $domain 2>/dev/null | sed -n "s|^[^\\"]*ai.hermes.fleet.|\${domain%/*} |p"
    done
    ls ~/Library/LaunchAgents 2>/dev/null | sed 's/^ai.hermes.fleet./agent /'
    ls /Library/LaunchDaemons | sed 's/^ai.hermes.fleet./daemon /'`,
  );
  return listing.split("\n").filter(Boolean).sort();
}

/** The types of the power assertions that caffeinate processes hold, sorted. Two holders list a type twice. */
export async function assertionsOf(mac) {
  const listing = await read(mac, "pmset -g assertions");
  return [...listing.matchAll(/\(caffeinate\).* (\w+) named/g)].map(([, type]) => type).sort();
}
