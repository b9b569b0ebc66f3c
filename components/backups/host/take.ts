import { boundsOf } from "../../../src/converge/bounds.js";
import type { Host, Step } from "../../../src/converge/index.js";
import { catchingAsync, FleetError } from "../../../src/errors.js";
import { sh } from "../../../src/shell.js";
import { archiveSchema, type Archive } from "./archives.js";
import { backupsOf, ProgramProblem, runProgram, takeArguments } from "./program.js";
import type { Reason } from "./settings.js";

const keptBeforeUpdates = 3;
const remedy = "put that right on the host. A file that need not be saved can be named in backups.exclude.";

/** Shell that succeeds if the home has any data that could be lost. */
export const hasData = (home: string): string =>
  ["config.yaml", ".env", "state.db"].map((name) => sh`exists ${`${home}/${name}`}`).join(" || ");

interface About {
  profile?: string;
  /** The version of Hermes that an update replaces. */
  version?: string;
  /** The name of an earlier archive that must not be pruned, however many there are. */
  spare?: string;
}

/** Takes a backup while the gateway runs. It returns only once the archive is verified. */
export async function takeBackup(host: Host, reason: Reason, about: About = {}): Promise<Archive> {
  const backups = backupsOf(host);
  const keep = reason === "update" ? Math.min(backups.keep, keptBeforeUpdates) : backups.keep;
  const args = {
    ...takeArguments({ ...backups, keep }, host.machine, boundsOf(host.machine, host.target)),
    reason,
    ...about,
  };
  const answer = await catchingAsync(ProgramProblem, runProgram(host, "taking a backup", "take", args));
  if (!(answer instanceof ProgramProblem)) return archiveSchema.parse(answer);
  const consequence = reason === "manual" ? "" : `, so the ${reason} did not start`;
  throw new FleetError(`the backup failed${consequence}: ${answer.problem}.`, remedy);
}

/** A step that takes a backup. If that fails, the steps after it do not run. */
export function backupGate(about?: About): Step {
  return { doing: "taking a backup", run: async (host) => void (await takeBackup(host, "update", about)) };
}
