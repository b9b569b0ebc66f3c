import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toolEnv } from "../command.js";
import { createKey } from "../disk.js";
import { freePort } from "../free-port.js";
import { Disk, installMacos } from "./disk.js";
import { Mac } from "./mac.js";
import { addMirror } from "./mirror.js";
import { loginShell } from "./programs.js";
import { defaults, withChanges } from "./settings.js";

export { output } from "../command.js";

/**
 * Boots a simulated Mac that is reached over SSH on a loopback port. Needs no root. See docs/simulated-mac.md.
 * @param {Partial<typeof defaults>} options
 */
export async function startMac(options = {}) {
  const settings = { ...withChanges(defaults, options), shell: loginShell, port: await freePort() };
  const { dir, remove } = claimFolder();
  const disk = new Disk(join(dir, "disk"));
  const mac = new Mac({ dir, disk, settings, remove });
  try {
    installMacos(disk, settings, await prepareSsh(dir, settings));
    if (settings.mirror) await addMirror(disk, settings.user);
    disk.seal();
    mac.set({});
    await mac.powerOn();
    await (settings.consoleLogin ? mac.login() : mac.unlockDisk());
  } catch (error) {
    await mac.stop();
    throw error;
  }
  return mac;
}

/** A detached janitor removes the folder when our pipe to it closes, which it does even if we are killed. */
function claimFolder() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "hermes-fleet-mac-")));
  // It tries again because a Mac that is being killed may still be writing.
  const script = `read -r _; for _ in 1 2 3 4 5; do chmod -R u+rwX "$0"; rm -rf "$0" && exit; sleep 1; done; exit 1`;
  const janitor = spawn("sh", ["-c", script, dir], {
    env: toolEnv,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = once(janitor, "close");
  async function remove() {
    janitor.stdin.end();
    if ((await ended)[0] !== 0) throw new Error(`Could not remove ${dir}.`);
  }
  return { dir, remove };
}

async function prepareSsh(dir, { name, user, port }) {
  const [loginKey, publicHostKey] = await Promise.all([createKey(`${dir}/id_ed25519`), createKey(`${dir}/host_key`)]);
  writeFileSync(`${dir}/known_hosts`, `[127.0.0.1]:${port} ${publicHostKey}\n`);
  // OpenSSH's default post-quantum key exchange costs more CPU than the rest of a login.
  const config = `Host ${name}
  HostName 127.0.0.1
  Port ${port}
  User ${user}
  IdentityFile "${dir}/id_ed25519"
  IdentitiesOnly yes
  UserKnownHostsFile "${dir}/known_hosts"
  StrictHostKeyChecking yes
  BatchMode yes
  KexAlgorithms curve25519-sha256
`;
  writeFileSync(`${dir}/ssh_config`, config, { mode: 0o600 });
  return { loginKey, hostKey: readFileSync(`${dir}/host_key`) };
}
