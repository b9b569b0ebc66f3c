// What a host has in place of the internet. scripts/setup.d/host-image puts it there.
import { execFileSync } from "node:child_process";
import { cached } from "./cache.js";

/** Paths inside a host. */
export const hostPaths = {
  wheels: "/opt/mirror/wheels",
  repository: "/opt/mirror/hermes-agent.git",
  uv: "/usr/local/bin/uv",
};

/** Upstream's installer makes uv ignore uv.toml, so it needs the mirror in its environment. */
export const installEnv = { UV_OFFLINE: "1", UV_FIND_LINKS: hostPaths.wheels };

/** The commits of the lab's repository, each with the path of its install.sh inside a host. */
export const hermesReleases = {
  "0.18.2": release("0.18.2"),
  "0.19.0": release("0.19.0"),
  // The demo's repository ends before these.
  ...(git("tag", "--list", "v0.22.*") && {
    "0.22.2": { ...release("0.22.2"), hasPackageManager: true },
    "0.22.3": { ...release("0.22.3"), hasPackageManager: true },
  }),
};

/** Versions in the wheelhouse that are not Hermes, but start in milliseconds and keep its files and signals. */
export const standInVersions = { healthy: "0.19.900", crashing: "0.19.901", newerSchema: "0.19.902" };

function release(version) {
  return { commit: git("rev-parse", `v${version}`), installer: `/opt/mirror/installers/${version}/install.sh` };
}

function git(...args) {
  return execFileSync("git", ["--git-dir", cached("hermes/hermes-agent.git"), ...args], { encoding: "utf8" }).trim();
}
