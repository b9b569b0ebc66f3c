import type { Layout, Observed, Probe, Release } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";

/** A release folder on a host. */
export interface Installed {
  folder: string;
  method: string;
  /** What the folder holds now, which a manual update changes. */
  version?: string;
  commit?: string;
  image?: string;
  extras: string[];
  /** The installer options that it was built with, as `describeOptions` puts them. */
  options: string;
  /** Its `_config_version`. An earlier hermes-fleet recorded none for some releases. */
  configSchema?: number;
  /** What it makes of an empty `state.db`, if that could be learnt. */
  database?: { schema: number; tables: string[] };
  runnable: boolean;
  /** It has a package manager of its own, which pins its Python. */
  hasOwnTools: boolean;
  /**
   * The name of the package manager's folder for it, in `installs`. A release that an earlier hermes-fleet built keeps
   * that folder elsewhere: it can be gone back to, and is otherwise built again.
   */
  stateKey?: string;
  /** Its interpreter. On a Mac this is the real path, which privacy grants follow. */
  python?: string;
}

export interface Releases {
  all: Installed[];
  /** Where the `current` link points, which may be no release of ours. */
  currentPath?: string;
  current?: Installed;
}

// No Python and no git: everything is read from names, first lines and links.
const listReleases = ({ releases }: Layout): string => sh`
  for folder in ${releases}/*; do
    [ -f "$folder/release" ] && read -r method version extras options schema entry <"$folder/release" || continue
    head=- runnable=no pm=no python= database=- tables=-
    [ ! -d "$folder/src/pm" ] || pm=-
    for state in "$folder"/installs/*; do [ ! -d "$state" ] || pm=\${state##*/}; done
    [ ! -s "$folder/database" ] || read -r database tables <"$folder/database"
    [ ! -e "$folder/python" ] || find_python "$folder/python"
    [ ! -f "$folder/src/.git/HEAD" ] || read -r head <"$folder/src/.git/HEAD"
    [ ! -x "$folder/hermes" ] || [ ! -x "$folder/$entry" ] || runnable=yes
    [ ! -L "$folder/python" ] || [ -n "$python" ] || runnable=no
    if [ "$method" = docker ]; then
      read -r head <"$folder/image" && [ -x "$folder/image-python" ] && ! "$folder/container" lacks-image || runnable=no
    fi
    [ "$method" != pypi ] || version=-
    for info in "$folder"/venv/lib/*/site-packages/hermes_agent-*.dist-info; do
      [ ! -d "$info" ] || { version=\${info##*/hermes_agent-}; version=\${version%.dist-info}; }
    done
    echo "\${folder##*/} $method $version $extras $options $schema $runnable $pm $database $tables \${head#ref: } $python"
  done`;
const readCurrent = ({ current }: Layout): string => sh`readlink ${current}`;

export function releaseProbes(layout: Layout): Probe[] {
  return [{ script: listReleases(layout) }, { script: readCurrent(layout) }];
}

export function readReleases(layout: Layout, observed: Observed): Releases {
  const known = (field?: string): string | undefined => (field === "-" ? undefined : field);
  const lines = observed.output(listReleases(layout)).split("\n").filter(Boolean);
  const all = lines.map((line): Installed => {
    const [folder = "", method = "", version, extras, options = "", schema, runnable, ...more] = line.split(" ");
    const [pm, database, tables = "", pin, ...python] = more;
    return {
      folder,
      method,
      version: known(version),
      [method === "docker" ? "image" : "commit"]: known(pin),
      extras: known(extras)?.split(",") ?? [],
      options,
      configSchema: Number(schema) || undefined,
      database: Number(database) ? { schema: Number(database), tables: tables.split(",") } : undefined,
      runnable: runnable === "yes",
      hasOwnTools: pm !== "no",
      stateKey: pm === "no" ? undefined : known(pm),
      python: python.join(" ") || undefined,
    };
  });
  const currentPath = observed.output(readCurrent(layout)).replace(/\/?\n$/, "") || undefined;
  const isCurrent = ({ folder }: Installed): boolean =>
    [`${layout.releases}/${folder}`, `releases/${folder}`].includes(currentPath ?? "");
  return { all, currentPath, current: all.find(isCurrent) };
}

/** The start of a release's marker, which `listReleases` reads back. */
export function identityOf(release: Release): string {
  return [release.method, release.version, release.extras.join(",") || "-", describeOptions(release)].join(" ");
}

export function describeOptions({ options = {} }: Release): string {
  const chosen = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${[value].flat().join("+")}`,
  );
  return chosen.sort().join(",") || "defaults";
}

/** How it was fetched does not matter, nor do extras that are no longer needed, or that a package manager can add. */
export function satisfies(installed: Installed, release: Release): boolean {
  return (
    installed.runnable &&
    describeRelease(installed) === describeRelease(release) &&
    installed.options === describeOptions(release) &&
    (installed.hasOwnTools
      ? installed.stateKey !== undefined
      : release.extras.every((extra) => installed.extras.includes(extra)))
  );
}

/** The installed release that will serve. A scope that only adds to an agent declares none, and gets the current one. */
export function releaseFor(declared: Release | undefined, { all, current }: Releases): Installed | undefined {
  return declared ? [current ?? [], all].flat().find((installed) => satisfies(installed, declared)) : current;
}

export function describeRelease(release: Pick<Installed, "method" | "version" | "commit" | "image">): string {
  const { method, version = "no version", commit, image } = release;
  if (method === "docker") return `${version} in ${image}`;
  return `${version} ${method === "pypi" ? "from PyPI" : `at ${commit}`}`;
}
