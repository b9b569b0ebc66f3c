import { createReadStream, existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { listArchives, readArchives } from "../../../components/backups/host/archives.js";
import { backupsOf } from "../../../components/backups/host/program.js";
import { observe, type Host } from "../../converge/index.js";
import { FleetError, messageOf } from "../../errors.js";
import { ageHeader, decrypt } from "./age.js";
import type { Source } from "./staging.js";

/** What the operator called the archive: a file on this machine, one of the host's own, or `latest`. */
export async function findSource(
  name: string,
  host: Host,
  { profile, identity }: { profile?: string; identity?: string },
): Promise<Source> {
  if (name !== "latest" && existsSync(name)) return fileSource(name, identity);
  const { folder, home } = backupsOf(host);
  const archive = readArchives(folder, await observe(host, [{ script: listArchives(folder) }])).find((one) =>
    name === "latest"
      ? one.home === home && (!one.profile || one.profile === profile)
      : [one.name, `${folder}/${one.name}`].includes(name),
  );
  if (archive) return { name: archive.name, archive };
  throw new FleetError(
    name === "latest"
      ? `there is no good archive in ${folder}.`
      : `${name} is not a file here, nor a good archive in ${folder}.`,
    "give the path of an archive, or one that `hermes-fleet backup --list` shows.",
  );
}

/** An encrypted file is decrypted on its way to the host, so neither the key goes there nor the content to this disk. */
async function fileSource(name: string, identity?: string): Promise<Source> {
  const start = await buffer(createReadStream(name, { end: ageHeader.length - 1 })).catch((error: unknown) => {
    throw new FleetError(`${name} cannot be read as a file: ${messageOf(error)}`);
  });
  if (start.toString() !== ageHeader) return { name, read: () => createReadStream(name) };
  if (!identity) throw new FleetError(`${name} is encrypted.`, "add --identity with the file that holds your age key.");
  const plain = await decrypt(createReadStream(name), identity);
  return { name, read: () => plain };
}
