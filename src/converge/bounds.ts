// Where a link of the agent's making may lead our own steps. `templates/host/paths.sh` enforces it on the host.
import { sh } from "../shell.js";
import type { Items, Machine } from "./declaration.js";
import { layoutOf } from "./layout.js";

export interface Bounds {
  /** No link leads into these. */
  closed: string[];
  /** For each folder that a strictly confined agent writes: all that it writes. A link there stays within those. */
  writable: Record<string, string[]>;
}

const closedInAccount = [
  ...[".ssh", ".config/systemd", ".local/share/systemd", ".config/environment.d", "Library/LaunchAgents"],
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshenv", ".zprofile", ".zshrc", ".zlogin"],
];
const closedInSystem = ["/dev", "/proc", "/sys", "/run/user"];

export function boundsOf(machine: Machine, { backups }: Items = {}): Bounds {
  const ours = [layoutOf(machine).root, ...(backups ? [backups.folder] : [])];
  return {
    closed: [...ours, ...closedInAccount.map((path) => `${machine.home}/${path}`), ...closedInSystem],
    writable: {},
  };
}

/** The bounds as functions of sh. */
export function boundsScript(machine: Machine, items: Items = {}): string {
  const { closed, writable } = boundsOf(machine, items);
  const deepestFirst = Object.entries(writable).sort(([a], [b]) => b.length - a.length);
  const cases = deepestFirst.map(([folder, all]) => sh`${folder}/*) ! exists ${folder} || is_within "$2" ${all} ;;`);
  return [
    sh`agents_home=${items.release?.hermesHome ?? ""}`,
    `is_ours() { case $1/ in ${closed.map((path) => sh`${path}/*`).join(" | ")}) ;; *) false ;; esac; }`,
    sh`is_closed() { is_within "$1" ${closed}; }`,
    `is_writable() { case $1/ in ${cases.join(" ")} *) ;; esac; }`,
  ].join("\n");
}
