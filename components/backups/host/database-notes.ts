import type { Planning } from "../../../src/converge/kind.js";
import { observe } from "../../../src/converge/observe.js";
import { describeRelease, readReleases } from "../../hermes/host/installed.js";
import { archiveProbes, archivesOfHome } from "./archives.js";
import { backupOf, databaseRisk, downgradeNote } from "./downgrade.js";
import type { Backups } from "./settings.js";

/**
 * Announces an update that goes back across a change of database, or that would if it were undone. Returns the name of
 * the archive that it offers, which this update's own backup must not push out.
 */
export async function planDatabaseNotes(backups: Backups, planning: Planning): Promise<string | undefined> {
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
