// What a sandbox allows, in terms that hold on every system. A `Mechanism` turns that into one system's own.
import { onMac, type Machine } from "../../src/converge/declaration.js";
import { layoutOf } from "../../src/converge/layout.js";
import { defaultProfile, servedFolder } from "../../src/hermes/profile-folders.js";
import { isWithin } from "../spec/fields.js";

/** One sandbox, as the declaration has it. It holds only what differs between agents, which keeps the state small. */
export interface Sandbox {
  level: "guarded" | "strict";
  /** The inventory asks for it, so a host that cannot enforce it is refused. */
  isDeclared?: true;
  hermesHome: string;
  /** The profile that it is for, then those that share its gateway. A managed Cotal seat has none. */
  profiles: string[];
  /** Where backups go, if that is not in our own folder. */
  backups?: string;
  /** What the inventory lists. */
  write?: string[];
  read?: string[];
  /** What declared features need beside that. */
  needs?: { write?: string[]; read?: string[]; hide?: string[] };
  /** A declared feature needs Docker's socket, through which the agent can leave its sandbox. */
  usesDocker?: true;
  network?: Network;
}

export interface Network {
  /** All that the agent may reach, each as HOST:PORT. */
  hosts: string[];
  /** Where its gateway must stay reachable, each as ADDRESS:PORT. */
  listens: string[];
  /** What it uses, but whose address does not follow from the inventory. */
  unknown?: string[];
}

declare module "../../src/converge/declaration.js" {
  interface Items {
    /** By the name of a profile that has a gateway of its own, or as `seat.NAME` or `service.NAME`. `off` has none. */
    sandboxes?: Record<string, Sandbox>;
  }
}

/**
 * Absolute paths, each of which stands for all that is in it, and need not exist. The longest that matches decides, and
 * what none matches is as the account has it. A part that is just `*` matches any one name.
 */
export interface Confinement {
  readOnly: string[];
  writable: string[];
  hidden: string[];
  network?: Network;
  /** Variables that let Hermes work with a release that it cannot write. One that is already set wins. */
  environment: Record<string, string>;
}

const words = (...lines: string[]): string[] => lines.join(" ").split(" ");

/** Folders in the account's home from which the system starts programs. */
export const serviceFolders = (machine: Machine): string[] =>
  onMac(machine)
    ? ["Library/LaunchAgents"]
    : words(
        ".config/systemd .local/share/systemd .config/environment.d .config/containers/systemd",
        ".config/autostart .config/user-tmpfiles.d .local/share/dbus-1",
      );

const startUpFiles = words(
  ".profile .pam_environment .bashrc .bashrc.d .bash_profile .bash_login .bash_logout .bash_aliases",
  ".zshenv .zprofile .zshrc .zlogin .zlogout .cshrc .tcshrc .login .config/fish",
);

/** Ours, and those that our own steps look for there. */
const commands = words("hermes hermes-acp hermes-agent cotal uv age").map((name) => `.local/bin/${name}`);

const credentialStores = words(
  ".ssh .gnupg .password-store .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token .pki",
  ".aws .azure .kube .docker .oci .pulumi .terraform.d .cargo/credentials.toml .cargo/credentials .m2/settings.xml",
  ".claude .claude.json .codex .gemini .qwen .cotal .preloop .mozilla .bash_history .zsh_history",
  ".config/gh .config/glab-cli .config/gcloud .config/github-copilot .config/git/credentials .config/op",
  ".config/rclone .config/sops .config/doctl .config/cotal .config/google-chrome .config/chromium",
  ".cache/huggingface/token .local/share/keyrings .local/share/kwalletd Library/Keychains",
);

/** What supervises, records and rescues the agent. No level lets it write these. */
export function protectedPaths(
  { hermesHome, backups }: Pick<Sandbox, "hermesHome" | "backups">,
  machine: Machine,
): string[] {
  const inHome = [".ssh", ...serviceFolders(machine), ...startUpFiles, ...commands];
  return [...recordsOf({ hermesHome, backups }, machine), ...inHome.map((path) => `${machine.home}/${path}`)];
}

/** These hold copies of every agent's keys. */
function recordsOf({ hermesHome, backups }: Pick<Sandbox, "hermesHome" | "backups">, machine: Machine): string[] {
  return [layoutOf(machine).root, `${hermesHome}.restores`, ...(backups ? [backups] : [])];
}

export const knownHostsOf = ({ home }: Machine): string => `${home}/.ssh/known_hosts`;

/** Where the agent's own data is. */
export function homeOf({ hermesHome, profiles: [profile], needs }: Sandbox): string {
  return profile ? servedFolder(hermesHome, profile) : (needs?.write?.[0] ?? hermesHome);
}

/** `release` is the folder of the release that runs in it. */
export function confinementOf(sandbox: Sandbox, machine: Machine, release = layoutOf(machine).current): Confinement {
  const { write = [], read = [], needs = {}, network } = sandbox;
  const level = sandbox.level === "strict" ? strict(sandbox, machine, release) : guarded(machine, release);
  const writable = [...new Set([...level.writable, ...write, ...(needs.write ?? [])])];
  const shown = [...read, ...(needs.read ?? [])].filter((path) => !writable.some((one) => isWithin(path, one)));
  const hidden = [...new Set(level.hidden)].filter((path) => !writable.includes(path) && !shown.includes(path));
  const readOnly = new Set([...protectedPaths(sandbox, machine), `${release}/python`, ...level.readOnly, ...shown]);
  return {
    readOnly: [...readOnly].filter((path) => !hidden.includes(path) && !writable.includes(path)),
    writable,
    hidden,
    ...(network && { network }),
    // Backups leave out every `.cache`.
    environment: { HERMES_LAZY_INSTALL_TARGET: `${homeOf(sandbox)}/.cache/lazy-packages`, ...level.environment },
  };
}

/** Hermes's package manager builds venvs and fetches tools inside the release. */
function guarded(machine: Machine, release: string): Confinement {
  const upkeep = ["installs/*/environments", "installs/*/pm-runtime", "tools"].map((path) => `${release}/${path}`);
  const hidden = onMac(machine) ? [`${layoutOf(machine).root}/signing`] : [];
  return { readOnly: [], writable: [knownHostsOf(machine), ...upkeep], hidden, environment: {} };
}

/** The agents of a host share one venv, so here it is read-only but for its locks, and only an apply builds one. */
function strict(sandbox: Sandbox, machine: Machine, release: string): Confinement {
  const { hermesHome, profiles, needs } = sandbox;
  const { root, releases, current, tools } = layoutOf(machine);
  const ours = profiles.flatMap((profile) => [`${root}/preloop/${profile}`, `${root}/managed/${profile}`]);
  const isDefault = profiles[0] === defaultProfile;
  if (isDefault) ours.push(`${root}/managed/.shared`);
  const usualHome = `${machine.home}/.hermes`;
  return {
    readOnly: ["/", releases, current, tools, `${hermesHome}/installs`, ...ours],
    writable: [
      ...profiles.map((profile) => servedFolder(hermesHome, profile)),
      // A gateway that serves several profiles makes this folder for itself.
      ...(isDefault && profiles.length > 1 ? [`${hermesHome}/profiles/${defaultProfile}`] : []),
      `${hermesHome}/installs/*/.install.lock`,
      `${release}/installs/*/environments/*/.leases`,
    ],
    hidden: [
      ...recordsOf(sandbox, machine),
      isDefault ? `${hermesHome}/profiles` : hermesHome,
      ...(isWithin(hermesHome, usualHome) ? [] : [usualHome]),
      ...credentialStores.map((path) => `${machine.home}/${path}`),
      ...(needs?.hide ?? []),
    ],
    // From 0.22, a gateway does not start while another, whose home it cannot see, holds the account's lock.
    environment: { HERMES_DISABLE_LAZY_INSTALLS: "1", HERMES_GATEWAY_LOCK_DIR: `${homeOf(sandbox)}/.cache/locks` },
  };
}

/** The sandbox that a profile's own gateway, or the one that it shares, runs in. */
export function sandboxNameOf(sandboxes: Record<string, Sandbox> = {}, profile: string): string | undefined {
  if (Object.hasOwn(sandboxes, profile)) return profile;
  return Object.keys(sandboxes).find((name) => sandboxes[name]!.profiles.includes(profile));
}
