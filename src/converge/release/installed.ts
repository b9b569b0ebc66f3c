import { sh } from "../../shell.js";
import type { Release } from "../declaration.js";
import type { Layout } from "../layout.js";
import type { Observed, Probe } from "../observe.js";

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
  /** Its `_config_version`. */
  configSchema: number;
  runnable: boolean;
  /** It has a package manager of its own, which pins its Python. */
  hasOwnTools: boolean;
  /** False once another release has changed which optional tools are in the store that they share. */
  toolsMatch: boolean;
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
const listReleases = ({ releases, tools }: Layout): string => sh`
  stored=
  read -r stored <${tools}/choices
  for folder in ${releases}/*; do
    read -r method version extras options schema entry <"$folder/release" || continue
    head=- runnable=no pm=no python=
    if read -r chosen <"$folder/choices"; then pm=outdated; [ "$chosen" != "$stored" ] || pm=yes; fi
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
    echo "\${folder##*/} $method $version $extras $options $schema $runnable $pm \${head#ref: } $python"
  done`;
const readCurrent = ({ current }: Layout): string => sh`readlink ${current}`;

export function releaseProbes(layout: Layout): Probe[] {
  return [{ script: listReleases(layout) }, { script: readCurrent(layout) }];
}

export function readReleases(layout: Layout, observed: Observed): Releases {
  const known = (field?: string): string | undefined => (field === "-" ? undefined : field);
  const lines = observed.output(listReleases(layout)).split("\n").filter(Boolean);
  const all = lines.map((line): Installed => {
    const [folder = "", method = "", version, extras, options = "", schema, runnable, pm, pin, ...python] =
      line.split(" ");
    return {
      folder,
      method,
      version: known(version),
      [method === "docker" ? "image" : "commit"]: known(pin),
      extras: known(extras)?.split(",") ?? [],
      options,
      configSchema: Number(schema),
      runnable: runnable === "yes",
      hasOwnTools: pm !== "no",
      toolsMatch: pm !== "outdated",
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

/** How it was fetched does not matter, nor do extras that are no longer needed. */
export function satisfies(installed: Installed, release: Release): boolean {
  return (
    installed.runnable &&
    describeRelease(installed) === describeRelease(release) &&
    installed.options === describeOptions(release) &&
    release.extras.every((extra) => installed.extras.includes(extra))
  );
}

export function describeRelease(release: Pick<Installed, "method" | "version" | "commit" | "image">): string {
  const { method, version = "no version", commit, image } = release;
  if (method === "docker") return `${version} in ${image}`;
  return `${version} ${method === "pypi" ? "from PyPI" : `at ${commit}`}`;
}
