import type { Host } from "../../../src/converge/host.js";
import type { Planning } from "../../../src/converge/kind.js";
import { observe } from "../../../src/converge/observe.js";
import { describeRelease, readReleases } from "../../hermes/host/installed.js";
import { archiveProbes, archivesOfHome } from "./archives.js";
import { backupOf, databaseRisk, downgradeNote } from "./downgrade.js";
import { backupGate } from "./take.js";

/** Announces an apply that goes back across a change of database, or that would if it were undone. */
export async function planDatabaseNotes(host: Host, { plan, layout, observed }: Planning): Promise<void> {
  const { release, backups, name } = host.target;
  if (!release || !plan.changedPaths.has(layout.current)) return;
  const { all, current } = readReleases(layout, observed);
  if (!current) return;
  const next = all.find((installed) => describeRelease(installed) === describeRelease(release)) ?? release;

  const undoing = { from: next, to: current, host: name, by: "undo" } as const;
  if (databaseRisk(undoing)) {
    // The update's own backup is not there until after the plan is made.
    plan.undoNotes.push(async () => {
      const archives = archivesOfHome(backups, await observe(host, archiveProbes(backups)));
      return downgradeNote({ ...undoing, archives })!;
    });
  }

  const applying = { from: current, to: next, host: name, by: "apply" } as const;
  if (!databaseRisk(applying)) return;
  const archives = archivesOfHome(backups, await observed.add(host, archiveProbes(backups)));
  plan.notes.push(downgradeNote({ ...applying, archives })!);
  // This apply's own backup must not push out the one that the note offers.
  const gate = backupGate({ version: current.version, spare: backupOf(next, archives)?.name });
  const at = plan.safeguards.findIndex(({ doing }) => doing === gate.doing);
  if (at >= 0) plan.safeguards[at] = gate;
}
