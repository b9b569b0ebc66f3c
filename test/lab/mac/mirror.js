// What a Mac has in place of the internet, at the same paths as on the lab's Linux hosts.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cached } from "../cache.js";

const userConfigFiles = [".gitconfig", ".config/pip/pip.conf", ".config/uv/uv.toml"];

export async function addMirror(disk, user) {
  // Loading this reads the cache, which a Mac with no mirror can do without.
  const { hermesReleases, hostPaths } = await import("../hermes.js");
  const repository = cached("hermes/hermes-agent.git");
  disk.bind(hostPaths.wheels, cached("hermes/wheels"));
  disk.bind(hostPaths.repository, repository);
  disk.bind(hostPaths.uv, cached("hermes/bin/uv"));
  for (const { commit, installer } of Object.values(hermesReleases)) {
    disk.file(installer, execFileSync("git", ["--git-dir", repository, "show", `${commit}:scripts/install.sh`]));
  }
  for (const path of userConfigFiles) {
    disk.file(`Users/${user}/${path}`, readFileSync(new URL(`../image/home/agent/${path}`, import.meta.url)));
  }
  addPython(disk, user);
}

/** Where uv keeps the Pythons that it downloads. It looks there first, and so never wakes the python3 shim. */
function addPython(disk, user) {
  const python = existsSync("/usr/bin/python3.11") ? "/usr/bin/python3.11" : cached("hermes/venv/bin/python");
  const describe =
    "import platform, sys; print(sys.base_prefix, platform.python_version(), platform.machine(), sep='\\n')";
  const [prefix, version, machine] = execFileSync(python, ["-ISc", describe], { encoding: "utf8" }).split("\n");
  const installation = `/Users/${user}/.local/share/uv/python/cpython-${version}-linux-${machine}-gnu`;
  disk.bind("/System/Python", prefix);
  for (const path of [`${installation}/bin/python3.11`, "usr/local/bin/python3.11"]) {
    disk.link(path, "/System/Python/bin/python3.11");
  }
}
