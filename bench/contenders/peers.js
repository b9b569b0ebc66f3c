// pyinfra and Ansible. They upload the very files that hermes-fleet wrote, so they have no template to render.
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { cached, standInVersions } from "../../test/lab/index.js";
import { Project } from "../../test/support/project.js";
import { run } from "../support/commands.js";
import { paths, profiles } from "../support/work.js";

const home = "/home/agent";
const release = `${home}/.hermes-fleet/current`;

const workWith = (version) => ({
  home,
  profiles,
  folders: [...new Set(paths.map(posix.dirname))],
  files: paths.map((path) => ({ path, mode: path.endsWith(".service") ? "644" : "600" })),
  hermes: `${release}/hermes`,
  install: [
    `uv venv --quiet --no-project ${release}/venv`,
    `uv pip install --quiet --python ${release}/venv/bin/python 'hermes-agent[messaging]==${version}'`,
    `ln -s venv/bin/hermes ${release}/hermes`,
  ].join(" && "),
});

export async function findsNothing(run) {
  assert.equal((await run).changed, false, "a peer found something to change");
}

class Peer extends Project {
  constructor(folder, { hosts, sshConfig }, version = standInVersions.healthy, env = {}) {
    super({ LC_ALL: "C.UTF-8", ...env });
    const names = hosts.map(({ name }) => name);
    cpSync(join(import.meta.dirname, folder), this.root, { recursive: true });
    this.write("work.json", JSON.stringify({ ...workWith(version), sshConfig, hosts: names }));
    this.write("hosts", names.join("\n"));
  }

  want(files) {
    for (const [path, text] of Object.entries(files)) this.write(`files/${path}`, text);
  }
}

export class Pyinfra extends Peer {
  constructor(lab, version) {
    super("pyinfra", lab, version);
  }

  #deploy(...flags) {
    return run(this, cached("peers/pyinfra/bin/pyinfra"), "--parallel", "50", ...flags, "inventory.py", "deploy.py");
  }

  /** `--yes` skips the separate pass that detects changes, and `--no-wait` lets each host go at its own pace. */
  async apply() {
    const { output } = await this.#deploy("--yes", "--no-wait");
    // With `--no-wait` it exits with 0 though every host has failed.
    const [, changes, errors] = /Grand total +\d+ +(\S+) +(\S+)/.exec(output);
    assert.equal(errors, "-", `pyinfra failed:\n${output}`);
    return { changed: changes !== "-" };
  }

  async check() {
    const { output } = await this.#deploy("--dry");
    const operations = [...output.matchAll(/^ {4}(?:Enable|Install|Make|Write|Set) \S+ +(\S+)/gm)];
    assert.ok(operations.length >= paths.length, `pyinfra listed too little:\n${output}`);
    return { changed: operations.some(([, hosts]) => hosts !== "-") };
  }
}

export class Ansible extends Peer {
  constructor(lab, version) {
    const lib = cached("peers/ansible/lib");
    const plugins = join(lib, readdirSync(lib)[0], "site-packages/ansible_mitogen/plugins/strategy");
    super("ansible", lab, version, { ANSIBLE_STRATEGY_PLUGINS: plugins });
    this.env.ANSIBLE_HOME = join(this.root, ".ansible");
  }

  async apply(...flags) {
    const { output } = await run(this, cached("peers/ansible/bin/ansible-playbook"), ...flags, "playbook.yml");
    return { changed: /changed=[1-9]/.test(output) };
  }

  check() {
    return this.apply("--check");
  }
}
