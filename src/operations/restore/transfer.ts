// Archives travel as streams, so their size does not matter, and are checked by hash at the far end.
import { createHash, type Hash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, posix } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Archive } from "../../../components/backups/host/archives.js";
import { backupsOf, longestCopyMs } from "../../../components/backups/host/program.js";
import { ScriptError, type Host } from "../../converge/host.js";
import { FleetError, messageOf } from "../../errors.js";
import { sh } from "../../shell.js";
import type { Bytes } from "./age.js";

/** Passes the bytes on, and adds them to `hash` as they go. */
export async function* hashing(bytes: Bytes, hash: Hash): Bytes {
  for await (const chunk of bytes) {
    hash.update(chunk);
    yield chunk;
  }
}

/** An archive's bytes. The stream fails at its end unless they are the ones that were verified. */
export async function* download(host: Host, archive: Pick<Archive, "name" | "sha256">): Bytes {
  const hash = createHash("sha256");
  yield* hashing(outputOf(host, "fetching the archive", sh`cat ${backupsOf(host).folder}/${archive.name}`), hash);
  if (hash.digest("hex") !== archive.sha256) {
    throw new FleetError(
      `${archive.name} arrived with another SHA-256 than it was verified with.`,
      "take a new backup.",
    );
  }
}

/** What a script prints. The stream fails at its end unless the script succeeded. */
export async function* outputOf(host: Host, doing: string, script: string): Bytes {
  const session = await host.open(doing, script, longestCopyMs);
  session.stdin.end();
  yield* session.stdout as Bytes;
  const { code, stderr } = await session.finished;
  if (code !== 0) throw new ScriptError(doing, code, stderr);
}

/** Writes a private file, which gets its name only once it is whole and on the disk. */
export async function save(bytes: Bytes, path: string): Promise<void> {
  const draft = `${path}.partial`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await pipeline(bytes, createWriteStream(draft, { mode: 0o600, highWaterMark: 4 * 1024 * 1024 }));
    const file = await open(draft);
    await file.sync().finally(() => file.close());
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw error instanceof FleetError ? error : new FleetError(`${path} could not be written: ${messageOf(error)}`);
  }
}

/** Writes a new file on a host, at a path with no link in it, and returns the SHA-256 of what was sent. */
export async function upload(host: Host, bytes: Bytes, path: string): Promise<string> {
  const doing = "sending the archive";
  const session = await host.open(
    doing,
    sh`enter ${posix.dirname(path)} && set -C && cat >${posix.basename(path)}`,
    longestCopyMs,
  );
  const hash = createHash("sha256");
  session.stdout.resume();
  const [sent, ended] = await Promise.allSettled([pipeline(hashing(bytes, hash), session.stdin), session.finished]);
  if (ended.status === "rejected") throw ended.reason;
  if (sent.status === "rejected") throw sent.reason;
  if (ended.value.code !== 0) throw new ScriptError(doing, ended.value.code, ended.value.stderr);
  return hash.digest("hex");
}
