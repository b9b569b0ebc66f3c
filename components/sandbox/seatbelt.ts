// A sandbox on a Mac: a Seatbelt profile. Only the host knows the real paths, so `templates/sandbox/seatbelt.pl` writes it.
import { posix } from "node:path";
import type { Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { quote, sh } from "../../src/shell.js";
import { templateSource } from "../../src/templates.js";
import { isWithin } from "../spec/fields.js";
import { confinementOf, homeOf, knownHostsOf, protectedPaths, type Sandbox } from "./confinement.js";
import { launcherOf, type Mechanism } from "./mechanism.js";

/** Apple's tools, and Hermes's own sockets, use these whatever TMPDIR says. */
const sharedScratch = ["/private/tmp", "/private/var/tmp", "/private/var/folders", "/dev"];
const engines = [".docker", ".colima", ".orbstack", ".rd", ".lima", "Library/Containers/com.docker.docker"];

/** Seatbelt knows a destination only as "this Mac" or "anywhere". Takes each as HOST or HOST:PORT. */
export const beyondSeatbelt = (hosts: string[]): string[] =>
  hosts.filter((host) => !/^(127\.0\.0\.1|localhost|0\.0\.0\.0)(:|$)/i.test(host));

export const networkRemedy = "remove network, and filter this Mac's traffic with a firewall";

const portOf = (address: string): string => address.slice(address.lastIndexOf(":") + 1);

/** What `seatbelt.pl` is told. Its first lines describe the rules. */
export function rulesOf(sandbox: Sandbox, machine: Machine, release = layoutOf(machine).current): string[] {
  const { readOnly, writable, hidden, network } = confinementOf(sandbox, machine, release);
  const { home } = machine;
  const isLock = (path: string): boolean => path.endsWith("/.install.lock");
  const guarded = {
    // Our installs take packages from this cache.
    read: [...readOnly, `${home}/.cache/uv`],
    // The agent could put a prepared folder in the place of one that is missing.
    folder: [
      ...[...protectedPaths(sandbox, machine), `${home}/.cache/uv`, knownHostsOf(machine)].map((path) =>
        posix.dirname(path),
      ),
      ...(sandbox.needs?.write ?? []),
    ],
    file: [knownHostsOf(machine)],
  };
  const strict = {
    strict: ["yes"],
    write: [...sharedScratch, ...writable],
    folder: [...writable.filter((path) => !isLock(path)), `${sandbox.hermesHome}/profiles`, temporaryOf(sandbox)],
    file: writable.filter(isLock),
  };
  const rules: Record<string, string[]> = {
    read: readOnly,
    write: writable,
    hide: hidden,
    ...(sandbox.level === "strict" ? strict : guarded),
    distrust: [...writable, ...(sandbox.read ?? [])],
    socket: sandbox.usesDocker ? [] : ["/var/run/docker.sock", ...engines.map((name) => `${home}/${name}`)],
    python: [`${release}/python`],
    commands: [`${layoutOf(machine).tools}/sandbox`],
    ...(network && {
      network: ["yes"],
      connect: network.hosts.filter((host) => beyondSeatbelt([host]).length === 0).map(portOf),
    }),
  };
  return Object.entries(rules).flatMap(([name, values]) => [...new Set(values)].map((value) => `${name}=${value}`));
}

const temporaryOf = (sandbox: Sandbox): string => `${homeOf(sandbox)}/.cache/tmp`;

/** Seatbelt cannot show one folder in another's place, so the tools are told where their caches are. */
function cachesOf(sandbox: Sandbox, { home }: Machine): Record<string, string> {
  if (sandbox.level === "guarded") return { UV_CACHE_DIR: `${home}/.cache/uv-sandbox` };
  if (sandbox.write?.some((path) => isWithin(`${home}/.cache`, path))) return {};
  const cache = `${homeOf(sandbox)}/.cache`;
  return { XDG_CACHE_HOME: cache, PIP_CACHE_DIR: `${cache}/pip`, npm_config_cache: `${cache}/npm` };
}

const inline = (): string => `/usr/bin/perl -e ${quote(templateSource("sandbox/seatbelt.pl"))}`;
const lines = (words: string[]): string => words.map((word) => ` \\\n  ${quote(word)}`).join("");

function launch(sandbox: Sandbox, machine: Machine, program: string, release = layoutOf(machine).current): string {
  const environment = { ...confinementOf(sandbox, machine, release).environment, ...cachesOf(sandbox, machine) };
  const inContainer =
    sandbox.level === "guarded" ? 'exec "$@"' : "echo 'a strict sandbox cannot hold a Hermes in Docker' >&2; exit 1";
  return [
    // A container already shows Hermes nothing but its home.
    `if [ -x ${quote(`${release}/container`)} ]; then ${inContainer}; fi`,
    ...Object.entries(environment).map(([name, value]) => `[ -n "\${${name}:-}" ] || export ${name}=${quote(value)}`),
    // Hermes keeps its terminal's variables, keys included, in the temporary folder.
    ...(sandbox.level === "strict" ? [sh`export TMPDIR=${temporaryOf(sandbox)}`] : []),
    'set -- -- "$@"',
    sh`[ "$service" = - ] || set -- record=${layoutOf(machine).root}/jobs/hermes-fleet-"$service".confined "$@"`,
    'while [ "$listens" != - ]; do',
    '  address=${listens%%,*}; set -- "listen=${address##*:}" "$@"',
    "  case $listens in *,*) listens=${listens#*,} ;; *) listens=- ;; esac",
    "done",
    `exec ${program} run${lines(rulesOf(sandbox, machine, release))} "$@"`,
  ].join("\n");
}

/** Shell that tries the sandbox and its proof, and prints `path: PROBLEM` or `host: PROBLEM` if it would not start. */
export const seatbeltCheck = (sandbox: Sandbox, machine: Machine): string =>
  `${inline()} check${lines(rulesOf(sandbox, machine))}`;

export const seatbelt: Mechanism = {
  files(name, sandbox, machine) {
    const launcher = launcherOf(name, machine);
    const script = [
      "# Written by hermes-fleet: runs a program in an agent's sandbox. An edit here is drift.",
      "service=$1 listens=$2",
      "shift 2",
      launch(sandbox, machine, sh`/usr/bin/perl ${launcher}.seatbelt.pl`),
    ];
    return { [launcher]: `${script.join("\n")}\n`, [`${launcher}.seatbelt.pl`]: templateSource("sandbox/seatbelt.pl") };
  },

  script: (sandbox, machine, release) => `service=- listens=-\n${launch(sandbox, machine, inline(), release)}`,
};
