import { boundsOf } from "../../../src/converge/bounds.js";
import type { Host, Step } from "../../../src/converge/index.js";
import { FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { archiveSchema, type Archive } from "./archives.js";
import { backupsOf, ProgramProblem, runProgram, takeArguments } from "./program.js";
import type { Reason } from "./settings.js";

const keptBeforeUpdates = 3;
const remedy = "put that right on the host. A file that need not be saved can be named in backups.exclude.";

/** Succeeds if there is anything in a home to lose. */
export const hasData = (home: string): string =>
  ["config.yaml", ".env", "state.db"].map((name) => sh`exists ${`${home}/${name}`}`).join(" || ");

interface About {
  profile?: string;
  /** The version of Hermes that an update replaces. */
  version?: string;
  /** The name of an earlier archive that stays, whatever the count. */
  spare?: string;
}

/** Takes a backup while the gateway runs. It returns only once the archive is verified. */
export async function takeBackup(host: Host, reason: Reason, about: About = {}): Promise<Archive> {
  const backups = backupsOf(host);
  const keep = reason === "update" ? Math.min(backups.keep, keptBeforeUpdates) : backups.keep;
  const args = { ...takeArguments({ ...backups, keep }, host.machine, boundsOf(host.machine, host.target)), reason, ...about };
  try {
    return archiveSchema.parse(await runProgram(host, "taking a backup", "take", args));
  } catch (error) {
    if (!(error instanceof ProgramProblem)) throw error;
    const consequence = reason === "manual" ? "" : `, so the ${reason} did not start`;
    throw new FleetError(`the backup failed${consequence}: ${error.problem}.`, remedy);
  }
}

/** Whatever follows it runs only if the home has just been backed up. */
export function backupGate(about?: About): Step {
  return { doing: "taking a backup", run: async (host) => void (await takeBackup(host, "update", about)) };
}
