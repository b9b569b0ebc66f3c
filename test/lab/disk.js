// A host's disk is the shared image with a folder of the host's own files laid over it.
import { randomUUID } from "node:crypto";
import { chmod, chown, mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { output, run } from "./command.js";

/** Writes an SSH key pair to `path` and returns its public half. */
export async function createKey(path) {
  await output(run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path]));
  return (await readFile(`${path}.pub`, "utf8")).trim();
}

/** Writes what tells one host from another, and returns its public host key. */
export async function createDisk({ image, disk, name, loginKey }) {
  const files = join(disk, "files");
  await mkdir(files, { recursive: true });

  async function copyOwnerAndMode(path, from) {
    const { uid, gid, mode } = await stat(join(image, from));
    await chown(join(files, path), uid, gid);
    await chmod(join(files, path), mode);
  }

  // A folder here hides the owner and mode of the image's folder, so it has to repeat them.
  async function addFolder(path) {
    if (path !== ".") await addFolder(dirname(path));
    await mkdir(join(files, path), { recursive: true });
    await copyOwnerAndMode(path, path);
  }

  async function addFile(path, content, mode = 0o644) {
    await addFolder(dirname(path));
    await writeFile(join(files, path), content);
    await copyOwnerAndMode(path, dirname(path));
    await chmod(join(files, path), mode);
  }

  const hostKey = await createKey(join(disk, "host_key"));
  await addFile("etc/ssh/ssh_host_ed25519_key", await readFile(join(disk, "host_key")), 0o600);
  await addFile("etc/ssh/ssh_host_ed25519_key.pub", `${hostKey}\n`);
  await addFile("etc/hostname", `${name}\n`);
  await addFile("etc/hosts", `127.0.0.1 localhost\n127.0.1.1 ${name}\n`);
  await addFile("etc/machine-id", `${randomUUID().replaceAll("-", "")}\n`);
  for (const user of ["agent", "ops"]) await addFile(`home/${user}/.ssh/authorized_keys`, `${loginKey}\n`, 0o600);
  return hostKey;
}
