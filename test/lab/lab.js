import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { cached } from "./cache.js";
import { toolEnv } from "./command.js";
import { createDisk, createKey } from "./disk.js";
import { Host } from "./host.js";

const keepLabScript = fileURLToPath(new URL("linux/keep-lab", import.meta.url));
const maxHosts = 250;

/**
 * Boots `hosts` Linux hosts, h1 to hN, on a network of their own. Needs root and scripts/setup. With `newer` they are
 * this year's Linux, and with `docker` they have its packages. Those two need `scripts/setup --full`.
 */
export async function startLab({ hosts: count = 1, newer = false, docker = false } = {}) {
  if (!Number.isInteger(count) || count < 1 || count > maxHosts) {
    throw new Error(`A lab has 1 to ${maxHosts} hosts, not ${count}.`);
  }
  if (process.getuid() !== 0) throw new Error("The lab's Linux hosts need root.");

  const image = cached(newer ? "lab/newer-image" : "lab/image");
  const layers = [...(docker ? [cached("lab/docker")] : []), image];
  const { claimed, release } = await claimMachine();
  const lab = { ...claimed, image, layers, sshConfig: join(claimed.dir, "ssh_config") };
  const hosts = Array.from({ length: count }, (_, index) => new Host(lab, index + 1));
  try {
    await prepare(lab, hosts);
    await forEachHost(hosts, (host) => host.powerOn());
  } catch (error) {
    await release();
    throw error;
  }
  return {
    hosts,
    /** A folder that goes with the lab. It holds `id_ed25519` and `known_hosts`, and has room for a test's files. */
    dir: lab.dir,
    /** For `ssh -F`. Logs in as `agent`; `ops@h1` works too. */
    sshConfig: lab.sshConfig,
    /** The cgroup that holds every host. Whatever is put below it goes with the lab. */
    cgroup: lab.cgroup,
    /** Where the hosts reach this machine. */
    controllerAddress: `${lab.subnet}.254`,
    /** Kills the hosts and removes every trace of them. */
    stop: release,
  };
}

/** The keeper is detached, so that a signal to our whole process group still leaves it to clean up. */
async function claimMachine() {
  const keeper = spawn(keepLabScript, { env: toolEnv, detached: true });
  const ended = Promise.all([text(keeper.stderr), once(keeper, "close")]);
  const [line] = await Promise.race([once(createInterface(keeper.stdout), "line"), ended.then(() => [])]);
  if (!line) throw new Error(`The lab did not start:\n${(await ended)[0]}`);

  async function release() {
    keeper.stdin.end();
    const [errors] = await ended;
    if (errors) throw new Error(`The lab did not clean up:\n${errors}`);
  }
  return { claimed: JSON.parse(line), release };
}

async function prepare({ dir, image, sshConfig }, hosts) {
  const loginKey = await createKey(join(dir, "id_ed25519"));
  const knownHosts = await forEachHost(hosts, async ({ name, address, disk }) => {
    return `${name},${address} ${await createDisk({ image, disk, name, loginKey })}\n`;
  });
  await writeFile(join(dir, "known_hosts"), knownHosts);
  await writeFile(sshConfig, sshConfigText(dir, hosts));
}

function sshConfigText(dir, hosts) {
  const aliases = hosts.map(({ name, address }) => `Host ${name}\n  HostName ${address}\n`);
  // OpenSSH's default post-quantum key exchange costs more CPU than the rest of a login.
  return `${aliases.join("")}
Host *
  User agent
  IdentityFile ${dir}/id_ed25519
  IdentitiesOnly yes
  UserKnownHostsFile ${dir}/known_hosts
  StrictHostKeyChecking yes
  BatchMode yes
  ConnectTimeout 3
  KexAlgorithms curve25519-sha256
`;
}

/** A boot is mostly CPU work, so many more boots than cores would only run into systemd's timeouts. */
function forEachHost(hosts, action) {
  return pLimit(2 * availableParallelism()).map(hosts, action);
}
