// Where a link of the agent's making may lead our own steps. `templates/host/paths.sh` enforces it on the host.
import { servedFolder } from "../hermes/profile-folders.js";
import { sh } from "../shell.js";
import type { Items, Machine } from "./declaration.js";
import { layoutOf } from "./layout.js";

export interface Bounds {
  /** No link leads into these. */
  closed: string[];
  /** For each folder that an agent with a strict sandbox writes, all that it writes. A link there stays within those. */
  writable: Record<string, string[]>;
}

const closedInAccount = [
  ...[".ssh", ".config/systemd", ".local/share/systemd", ".config/environment.d", "Library/LaunchAgents"],
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshenv", ".zprofile", ".zshrc", ".zlogin"],
];
const closedInSystem = ["/dev", "/proc", "/sys", "/run/user"];

/** An empty list is no limit: a standalone profile's folder lies within the home of an agent that may be stricter. */
function writableBy({ sandboxes = {}, release, profiles }: Items): Bounds["writable"] {
  const strict = Object.values(sandboxes).filter(({ level }) => level === "strict");
  const standalone = Object.entries(profiles?.states ?? {}).filter(([, state]) => state === "standalone");
  const unlimited =
    release && strict.length > 0 ? standalone.map(([name]) => servedFolder(release.hermesHome, name)) : [];
  const limited = strict.flatMap(({ hermesHome, profiles, write = [] }) => {
    const all = [...profiles.map((profile) => servedFolder(hermesHome, profile)), ...write];
    return all.map((folder) => [folder, all] as const);
  });
  return Object.fromEntries([...unlimited.map((folder) => [folder, [] as string[]] as const), ...limited]);
}

export function boundsOf(machine: Machine, items: Items = {}): Bounds {
  const { backups } = items;
  const ours = [layoutOf(machine).root, ...(backups ? [backups.folder] : [])];
  return {
    closed: [...ours, ...closedInAccount.map((path) => `${machine.home}/${path}`), ...closedInSystem],
    writable: writableBy(items),
  };
}

/** The bounds as functions of sh. */
export function boundsScript(machine: Machine, items: Items = {}): string {
  const { closed, writable } = boundsOf(machine, items);
  const deepestFirst = Object.entries(writable).sort(([a], [b]) => b.length - a.length);
  const cases = deepestFirst.map(([folder, all]) =>
    all.length > 0 ? sh`${folder}/*) ! exists ${folder} || is_within "$2" ${all} ;;` : sh`${folder}/*) ;;`,
  );
  return [
    sh`agents_home=${items.release?.hermesHome ?? ""}`,
    `is_ours() { case $1/ in ${closed.map((path) => sh`${path}/*`).join(" | ")}) ;; *) false ;; esac; }`,
    sh`is_closed() { is_within "$1" ${closed}; }`,
    `is_writable() { case $1/ in ${cases.join(" ")} *) ;; esac; }`,
  ].join("\n");
}
