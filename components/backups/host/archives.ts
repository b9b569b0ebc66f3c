import { parseJson } from "../../../src/json.js";
import * as z from "zod";
import type { Observed, Probe } from "../../../src/converge/index.js";
import { sh } from "../../../src/shell.js";
import type { Backups } from "./settings.js";

/** The record beside a verified archive. */
export const archiveSchema = z.object({
  name: z.string().regex(/^[\w-]+\.zip$/),
  /** Numbers the folder's archives, so that their order does not depend on the host's clock. */
  sequence: z.number().optional(),
  /** In seconds, by the host's clock. */
  takenAt: z.number(),
  reason: z.string(),
  /** Set when it holds one profile, and not the whole home. */
  profile: z.string().nullish(),
  home: z.string(),
  /** For the backup that an update took: the version of Hermes that it replaced. */
  version: z.string().nullish(),
  files: z.number(),
  bytes: z.number(),
  sha256: z.string(),
});

export type Archive = z.infer<typeof archiveSchema>;

/** Prints each archive's size on disk, and then its record. */
export const listArchives = (folder: string): string => sh`
  for record in ${folder}/hermes-*.zip.json; do
    [ ! -f "\${record%.json}" ] || printf '%s %s\\n' "$(wc -c <"\${record%.json}")" "$(read_small "$record" 65536)"
  done`;

/** Newest first. An archive that is no longer the size at which it was verified does not count. */
export function readArchives(folder: string, observed: Observed): Archive[] {
  return [...observed.output(listArchives(folder)).matchAll(/^ *(\d+) (.*)$/gm)]
    .flatMap(([, size, record]) => {
      const archive = parseJson(archiveSchema, record);
      return archive?.bytes === Number(size) ? [archive] : [];
    })
    .sort((a, b) => (b.sequence ?? 0) - (a.sequence ?? 0) || b.takenAt - a.takenAt);
}

export const archiveProbes = (backups?: Backups): Probe[] =>
  backups ? [{ script: listArchives(backups.folder) }] : [];

/** The archives of the whole declared home, newest first. Archives of one profile are left out. */
export function archivesOfHome(backups: Backups | undefined, observed: Observed): Archive[] {
  if (!backups) return [];
  return readArchives(backups.folder, observed).filter(({ home, profile }) => home === backups.home && !profile);
}
