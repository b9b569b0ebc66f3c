// A sandbox on Linux: the kernel's namespaces and Landlock, entered by the programs in `templates/sandbox/`.
import { isIP } from "node:net";
import type { Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { quote, sh } from "../../src/shell.js";
import { templateSource } from "../../src/templates.js";
import { isWithin } from "../spec/fields.js";
import { confinementOf, homeOf, knownHostsOf, serviceFolders, type Network, type Sandbox } from "./confinement.js";
import { launcherOf, type Mechanism } from "./mechanism.js";

/** The account's folder in /run/user, which only the host can name. */
const runtime = "%t";

/** Through these, a program can have another started, stopped or given root outside its sandbox. */
const managers = [`${runtime}/bus`, `${runtime}/systemd`, `${runtime}/hermes-fleet`, "/run/dbus"];
const engines = [
  ...["docker.sock", "podman"].flatMap((name) => [`/run/${name}`, `${runtime}/${name}`]),
  ...["/var/snap/lxd/common/lxd/unix.socket", "/var/lib/incus/unix.socket", "/run/libvirt"],
];

/** What `confine.py` is told. Its docstring describes the fields. */
export function requestOf(sandbox: Sandbox, machine: Machine, release?: string): object {
  const { readOnly, writable, hidden, network } = confinementOf(sandbox, machine, release);
  const { home } = machine;
  const { root } = layoutOf(machine);
  const sockets = [...managers, ...(sandbox.usesDocker ? [] : engines)];
  const needed = sandbox.needs?.write ?? [];
  const common = {
    mustConfine: Boolean(sandbox.isDeclared),
    fleet: root,
    read: [...readOnly, "/sys/fs/cgroup"],
    write: writable,
    hide: [...hidden, ...sockets],
    distrust: [...writable, ...(sandbox.read ?? [])].filter((path) => !isWithin(path, root)),
  };
  if (sandbox.level === "guarded") {
    const reserved = [".ssh", ...serviceFolders(machine)].map((path) => `${home}/${path}`);
    return {
      ...common,
      folders: [...reserved, ...(sandbox.backups ? [sandbox.backups] : []), ...needed, `${home}/.cache/uv`],
      files: [knownHostsOf(machine)],
      reserveStartUpFilesIn: home,
      sift: [runtime],
      // A release's files are hard links to those in uv's cache.
      substitutes: { [`${home}/.cache/uv`]: `${home}/.cache/uv-sandbox` },
    };
  }
  const isLock = (path: string): boolean => path.endsWith("/.install.lock");
  const scratch = ["/tmp", "/var/tmp", "/dev/shm", runtime].filter((path) => !writable.includes(path));
  const cache = `${homeOf(sandbox)}/.cache`;
  const caches = { [`${home}/.cache`]: cache, [`${home}/.npm`]: `${cache}/npm` };
  const unlisted = Object.entries(caches).filter(([path]) => !writable.some((one) => isWithin(one, path)));
  return {
    ...common,
    write: [...writable, "/proc"],
    // Daemons there, such as the resolver, would go on the network for it.
    hide: [...common.hide, ...(network ? ["/run"] : [])],
    scratch,
    folders: [...writable.filter((path) => !isLock(path)), `${sandbox.hermesHome}/profiles`],
    files: writable.filter(isLock),
    sift: [home, `${home}/.config`],
    substitutes: Object.fromEntries(unlisted),
    ...(network && { hostsFile: hostsFileOf(network) }),
  };
}

/**
 * The address that each name has inside the sandbox, where nothing else has it. The range is a retired public one,
 * because Hermes refuses to fetch from a private address.
 */
function addressesOf({ hosts }: Network): Map<string, string> {
  const names = [...new Set(hosts.map((host) => host.split(":")[0]!))].filter((name) => !isIP(name));
  return new Map(names.map((name, index) => [name, `192.88.99.${index + 1}`]));
}

function hostsFileOf(network: Network): string {
  const lines = [...addressesOf(network)].map(([name, address]) => `${address} ${name}\n`);
  return ["127.0.0.1 localhost\n", ...lines].join("");
}

/** Each as the address and port inside, and the real destination. */
function routesOf(network: Network): [string, number, string][] {
  const addresses = addressesOf(network);
  return network.hosts.map((host) => {
    const [name = "", port] = host.split(":");
    return [addresses.get(name) ?? name, Number(port), host];
  });
}

/** The release's own Python is at least 3.11, and the agent cannot write it. */
export const findPython = (machine: Machine, release = layoutOf(machine).current): string =>
  sh`for python in ${release}/python ${layoutOf(machine).releases}/*/python /usr/bin/python3; do [ ! -x "$python" ] || break; done`;

const python = '"$python" -I -S';
type Program = "confine" | "network";

export const inline = (program: Program): string => `${python} -c ${quote(templateSource(`sandbox/${program}.py`))}`;

function launch(sandbox: Sandbox, machine: Machine, run: (program: Program) => string, release?: string): string {
  const { environment, network } = confinementOf(sandbox, machine, release);
  const request = JSON.stringify(requestOf(sandbox, machine, release), null, 1);
  const isolate = network ? `${run("network")} ${quote(JSON.stringify(routesOf(network)))} "$listens" \\\n  ` : "";
  const inContainer =
    sandbox.level === "guarded" ? 'exec "$@"' : "echo 'a strict sandbox cannot hold a Hermes in Docker' >&2; exit 1";
  return [
    // A container already shows Hermes nothing but its home.
    `if [ -x ${quote(`${release ?? layoutOf(machine).current}/container`)} ]; then ${inContainer}; fi`,
    ...Object.entries(environment).map(([name, value]) => `[ -n "\${${name}:-}" ] || export ${name}=${quote(value)}`),
    findPython(machine, release),
    `exec ${isolate}${run("confine")} run ${quote(request)} "$service" "$@"`,
  ].join("\n");
}

export const namespaces: Mechanism = {
  files(name, sandbox, machine) {
    const launcher = launcherOf(name, machine);
    const pathOf = (program: Program): string => `${launcher}.${program}.py`;
    const programs: Program[] = sandbox.network ? ["confine", "network"] : ["confine"];
    const script = [
      "# Written by hermes-fleet: runs a program in an agent's sandbox. An edit here is drift.",
      "service=$1 listens=$2",
      "shift 2",
      launch(sandbox, machine, (program) => `${python} ${quote(pathOf(program))}`),
    ];
    return {
      [launcher]: `${script.join("\n")}\n`,
      ...Object.fromEntries(programs.map((one) => [pathOf(one), templateSource(`sandbox/${one}.py`)])),
    };
  },

  script: (sandbox, machine, release) => `service=- listens=-\n${launch(sandbox, machine, inline, release)}`,
};
