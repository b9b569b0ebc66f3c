// What installing Hermes needs from the system. It is looked for only when a release is about to be installed.
import { onMac, type Change, type Planning, type Release, type StagingStep } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";

interface Need {
  /** Shell that succeeds if the host has it. */
  present: string;
  apt: string[];
  dnf: string[];
  only?: Release["method"];
  /** Only some releases use it, so it comes along with the others but is no reason to start. */
  alongOnly?: boolean;
}

const program = (name: string, more: Partial<Need> = {}): Need => ({
  present: `has ${name}`,
  apt: [name],
  dnf: [name],
  only: "installer",
  ...more,
});

const needs: Record<string, Need> = {
  git: program("git"),
  curl: program("curl"),
  tar: program("tar"),
  bash: program("bash"),
  xz: program("xz", { apt: ["xz-utils"], alongOnly: true }),
  libatomic: program("libatomic", {
    present: "any /usr/lib*/libatomic.so.1 /usr/lib/*/libatomic.so.1",
    apt: ["libatomic1"],
    alongOnly: true,
  }),
  python: {
    // Debian ships Python without the module that gives a venv its pip.
    present:
      'has uv || { has_python && { [ "${python%/*}" != /usr/bin ] || any /usr/lib*/"${python##*/}"/ensurepip; }; }',
    apt: ["python3", "python3-venv"],
    dnf: ["python3.12"],
    only: "pypi",
  },
  certificates: {
    present: "any /etc/ssl/certs/* /etc/pki/tls/certs/*",
    apt: ["ca-certificates"],
    dnf: ["ca-certificates"],
  },
};

const helpers = `
  PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin
  has() { command -v "$1" >/dev/null; }
  any() { for path; do [ ! -e "$path" ] || return 0; done; return 1; }
  has_python() { python=$(command -v python3.13 || command -v python3.12 || command -v python3.11); }`;

interface Missing {
  manager?: "apt" | "dnf";
  /** The manager's names for them, or ours if the host has neither manager. */
  packages: string[];
  /** Why the manager cannot help. */
  problem?: FleetError;
}

/** apt has one Python for each release of the system. */
const aptsPython = `! has apt-get ||
  { readlink /usr/bin/python3 || apt-cache depends python3; } 2>/dev/null | sed -n 's/.*python\\(3\\.[0-9]*\\)$/apt has \\1/p'`;

/** For Linux: prints the package manager, and a line for each need that is not met. */
export function packageProbe({ method }: Pick<Release, "method">): string {
  const checks = Object.entries(needs)
    .filter(([, { only = method }]) => only === method)
    .map(([name, { present }]) => `{ ${present}; } || echo ${name}`);
  const manager = "if has apt-get; then echo apt; elif has dnf; then echo dnf; fi";
  return ["(", helpers, manager, ...checks, ...(method === "pypi" ? [aptsPython] : []), ")"].join("\n");
}

export function missingPackages(probed: string): Missing {
  const lines = probed.split("\n");
  const manager = (["apt", "dnf"] as const).find((name) => lines.includes(name));
  const unmet = Object.entries(needs).filter(([name]) => lines.includes(name));
  if (unmet.every(([, { alongOnly }]) => alongOnly)) return { manager, packages: [] };
  const [, version] = /^apt has (3\.(?!1[123]$)\d+)$/m.exec(probed) ?? [];
  if (version && lines.includes("python")) {
    const problem = `installing from PyPI needs uv or a Python from 3.11 to 3.13, and this system's is ${version}.`;
    const next = "install uv there, which fetches a Python of its own; or set hermes.method: installer.";
    return { manager, packages: [], problem: new FleetError(problem, next) };
  }
  return { manager, packages: unmet.flatMap(([name, need]) => (manager ? need[manager] : [name])) };
}

export function packageChanges({ manager, packages }: Missing): Change[] {
  if (!manager || packages.length === 0) return [];
  return [{ kind: "packages", item: `${manager} packages`, action: "add", cause: "pending", declared: packages }];
}

/** Plans whatever must come before a release is installed. */
export async function planSystemPackages(release: Release, planning: Planning): Promise<void> {
  const { plan, machine, target, lookFurther } = planning;
  // An image brings all that it needs.
  if (release.method === "docker") return;
  if (onMac(machine)) return planOnMac(release.method, planning);

  const script = packageProbe(release);
  const missing = missingPackages((await lookFurther([{ script }])).output(script));
  const { manager, packages, problem } = missing;
  if (problem) plan.refusals.push(problem);
  if (packages.length === 0) return;
  if (manager && target.login.admin) {
    plan.changes.push(...packageChanges(missing));
    plan.steps.prepare.push(installPackages(manager, packages));
    return;
  }
  const next = manager
    ? `set admin to a login that has sudo, or as root there run: ${manager} install ${packages.join(" ")}`
    : "install them with the host's own package manager; only apt and dnf are run for you.";
  plan.refuse(`installing Hermes needs ${packages.join(", ")}, which the host lacks.`, next);
}

function installPackages(manager: "apt" | "dnf", packages: string[]): StagingStep {
  const doing = `installing ${packages.join(", ")} with ${manager}`;
  const commands = {
    // One broken source fails the update, though the others may have it all. A new machine's own updates hold the lock.
    apt: sh`
      export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
      apt-get -qq update || true
      apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends --no-remove ${packages}`,
    dnf: sh`dnf install --assumeyes --setopt=install_weak_deps=False ${packages}`,
  };
  const script = `umask 022\nexec >&2\n${commands[manager]}`;
  return {
    makes: "system packages",
    doing,
    run: async (host) => void (await host.runAsRoot(doing, script, { timeoutMs: 20 * 60_000 })),
  };
}

async function planOnMac(method: "installer" | "pypi", { plan, lookFurther }: Planning): Promise<void> {
  const { present, problem, next } = {
    installer: {
      present: "has_git",
      problem: "upstream's installer needs git, and this Mac has no command line developer tools.",
      next: "a person must run `xcode-select --install` on that Mac, and accept its dialog.",
    },
    pypi: {
      present: "has uv || has_python",
      problem: "installing from PyPI needs uv or a Python from 3.11 to 3.13, and this Mac has neither.",
      next: "a person must install uv on that Mac, for example with `brew install uv`.",
    },
  }[method];
  const script = `(${helpers}\n${present})`;
  if (!(await lookFurther([{ script }])).succeeded(script)) plan.refuse(problem, next);
}
