// Fetches a large archive from a lab host, and compares that with `ssh cat`. Needs root and a built dist/.
// Usage: node bench/fetch.js [MEGABYTES]
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const limits = { memoryMB: 200, timesSshCat: 1.5 };
const run = promisify(execFile);
const folder = "/home/agent";

/** The fetch alone, in a process of its own, so that its memory is all that is measured. */
async function fetchOnce({ sshConfig, sha256, path, encrypted }) {
  const { Host } = await import("../dist/src/converge/host.js");
  const { ConnectionPool } = await import("../dist/src/ssh/pool.js");
  const { download, save } = await import("../dist/src/backups/transfer.js");
  const { encrypterFor } = await import("../dist/src/backups/age.js");
  const encrypt = encrypted ? await encrypterFor([await newRecipient()]) : (bytes) => bytes;
  const pool = new ConnectionPool();
  const machine = { platform: "linux-x64", user: "agent", home: folder };
  const target = { name: "h1", login: { ssh: "h1", sshConfig }, machine, backups: { folder } };
  const host = await Host.connect(target, { root: ".", connect: pool.connect });
  await save(encrypt(download(host, { name: "large.zip", sha256 })), path);
  await pool.close();
  console.log(Math.round(process.resourceUsage().maxRSS / 1024));
}

async function newRecipient() {
  const age = await import("age-encryption");
  return age.identityToRecipient(await age.generateIdentity());
}

async function timed(command, args) {
  const start = performance.now();
  const { stdout } = await run(command, args);
  return { seconds: (performance.now() - start) / 1000, stdout };
}

async function compare(megabytes) {
  const { output, startLab } = await import("../test/lab/index.js");
  const lab = await startLab({ hosts: 1 });
  const scratch = mkdtempSync(join(tmpdir(), "fleet-bench-"));
  try {
    const { sshConfig } = lab;
    const path = join(scratch, "copy");
    const made = await output(lab.hosts[0].run(`head -c ${megabytes}M /dev/urandom | tee large.zip | sha256sum`));
    // Flushed, as a fetched copy is.
    const cat = await timed("sh", ["-c", 'ssh -F "$0" agent@h1 cat large.zip >"$1" && sync "$1"', sshConfig, path]);
    console.log(`ssh cat    ${cat.seconds.toFixed(1)} s for ${megabytes} MB`);
    for (const encrypted of [false, true]) {
      rmSync(path);
      const job = JSON.stringify({ sshConfig, sha256: made.slice(0, 64), path, encrypted });
      const { seconds, stdout } = await timed(process.execPath, [fileURLToPath(import.meta.url), "--fetch", job]);
      const [times, memory] = [seconds / cat.seconds, Number(stdout)];
      console.log(
        `${encrypted ? "encrypted" : "fetch    "}  ${seconds.toFixed(1)} s, ${times.toFixed(2)} times ssh cat, ${memory} MB of memory`,
      );
      // `ssh cat` encrypts no file, so an encrypted fetch is held to the memory limit alone.
      if (memory > limits.memoryMB || (!encrypted && times > limits.timesSshCat)) process.exitCode = 1;
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
    await lab.stop();
  }
}

const [first = "1024", job] = process.argv.slice(2);
await (first === "--fetch" ? fetchOnce(JSON.parse(job)) : compare(Number(first)));
