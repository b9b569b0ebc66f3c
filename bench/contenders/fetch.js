// One fetch of an archive, in a process of its own, so that its memory is all that is measured.
// usage: node bench/contenders/fetch.js SSH_CONFIG SHA256 PATH [encrypted]
import { download, save } from "../../dist/src/operations/restore/transfer.js";
import { Host } from "../../dist/src/converge/host.js";
import { ConnectionPool } from "../../dist/src/ssh/pool.js";

const [sshConfig, sha256, path, encrypted] = process.argv.slice(2);
const folder = "/home/agent";

async function encrypter() {
  const { encrypterFor } = await import("../../dist/src/operations/restore/age.js");
  const age = await import("age-encryption");
  return encrypterFor([await age.identityToRecipient(await age.generateIdentity())]);
}

const encrypt = encrypted ? await encrypter() : (bytes) => bytes;
const pool = new ConnectionPool();
const machine = { platform: "linux-x64", user: "agent", home: folder };
const target = { name: "h1", login: { ssh: "h1", sshConfig }, machine, backups: { folder } };
const host = await Host.connect(target, { root: ".", connect: pool.connect });
await save(encrypt(download(host, { name: "large.zip", sha256 })), path);
await pool.close();
