import * as z from "zod";
import { boundsOf, type Bounds } from "../../../src/converge/bounds.js";
import { namesIn, observe, planOwnedFile } from "../../../src/converge/index.js";
import type { Kind, Machine, Planning } from "../../../src/converge/index.js";
import { sha256 } from "../../../src/hash.js";
import { describeRelease, readReleases } from "../../hermes/host/installed.js";
import { archiveProbes, archivesOfHome } from "./archives.js";
import { backupOf, databaseRisk, downgradeNote } from "./downgrade.js";
import { programFiles } from "./program.js";
import type { Backups } from "./settings.js";
import { backupStatus } from "./status.js";
import { backupGate, hasData } from "./take.js";

const hasAge = "(PATH=$PATH:$HOME/.local/bin:/opt/homebrew/bin:/usr/local/bin; command -v age)";

function filesOf(declared: Backups | undefined, machine: Machine, bounds?: Bounds): Record<string, string> {
  if (!declared?.timer) return {};
  const files = Object.entries(programFiles(declared, machine, bounds));
  return Object.fromEntries(files.map(([name, text]) => [`${declared.timer!.program}/${name}`, text]));
}

declare module "../../../src/converge/declaration.js" {
  interface Items {
    backups?: Backups;
  }
}

/** Manages the timer's program, and takes a backup before an update. It never removes an archive. */
export const backups: Kind<Backups, Record<string, string>> = {
  section: "backups",
  status: [backupStatus],
  applied: z.record(z.string(), z.string()),

  probes: (declared, applied, { machine }) => [
    ...namesIn(filesOf(declared, machine), applied).map((file) => ({ file })),
    ...(declared ? [{ script: hasData(declared.home) }] : []),
    ...(declared?.timer?.recipients ? [{ script: hasAge }] : []),
  ],

  async plan(declared, applied = {}, planning) {
    const { plan, earlier, layout, observed, machine } = planning;
    if (declared && earlier.changedPaths.includes(layout.current)) {
      const spare = await planDatabaseNotes(declared, planning);
      const { version } = readReleases(layout, observed).current ?? {};
      if (observed.succeeded(hasData(declared.home))) plan.steps.backup.push(backupGate({ version, spare }));
    }

    if (declared?.timer?.recipients && !observed.succeeded(hasAge)) {
      plan.notes.push("backups will not be shipped until age is installed on the host, since they must be encrypted");
    }

    const files = filesOf(declared, machine, boundsOf(machine, planning.target));
    const hashes = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, sha256(text)]));
    for (const path of namesIn(files, applied)) {
      const text = files[path];
      const file = text === undefined ? undefined : { sha256: hashes[path]!, mode: "700", content: () => text };
      const label = { kind: "file", item: path };
      planOwnedFile({ label, path, declared: file, appliedSha256: applied[path] }, planning);
    }
    return declared?.timer && hashes;
  },

  // Only `run` and `ship` contain settings. The other files change only with hermes-fleet itself.
  irreversible: (applied) => [
    { what: "the backups' settings", value: Object.entries(applied).filter(([path]) => /\/(run|ship)$/.test(path)) },
  ],
};

/**
 * Announces an update that goes back across a change of database, or that would if it were undone. Returns the name of
 * the archive that it offers, which this update's own backup must not push out.
 */
async function planDatabaseNotes(backups: Backups, planning: Planning): Promise<string | undefined> {
  const { plan, layout, observed, lookFurther } = planning;
  const { release, name } = planning.target;
  if (!release) return undefined;
  const { all, current } = readReleases(layout, observed);
  if (!current) return undefined;
  const next = all.find((installed) => describeRelease(installed) === describeRelease(release)) ?? release;

  const undoing = { from: next, to: current, host: name, by: "undo" } as const;
  if (databaseRisk(undoing)) {
    // The update's own backup is not there until after the plan is made.
    plan.undoNotes.push(async (host) => {
      const archives = archivesOfHome(backups, await observe(host, archiveProbes(backups)));
      return downgradeNote({ ...undoing, archives })!;
    });
  }

  const applying = { from: current, to: next, host: name, by: "apply" } as const;
  if (!databaseRisk(applying)) return undefined;
  const archives = archivesOfHome(backups, await lookFurther(archiveProbes(backups)));
  plan.notes.push(downgradeNote({ ...applying, archives })!);
  return backupOf(next, archives)?.name;
}
