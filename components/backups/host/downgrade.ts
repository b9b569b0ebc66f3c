// Going back to an older release leaves `state.db` as the newer one migrated it.
import { sh } from "../../../src/shell.js";
import { plural } from "../../../src/text.js";
import type { Archive } from "./archives.js";

interface ReleaseFacts {
  version?: string;
  commit?: string;
  database?: { schema: number; tables: string[] };
}

export interface Downgrade {
  from: ReleaseFacts;
  to: ReleaseFacts;
  /** From `archivesOfHome`. */
  archives: Archive[];
  /** The host's name in the inventory. */
  host: string;
  /** What goes back. After `rollback` or an undone update, the inventory still names the newer release. */
  by: "apply" | "rollback" | "undo";
}

/** Below 0 if `to` has the lower version, and 0 if the versions are the same or not both known. */
function directionOf(from: ReleaseFacts, to: ReleaseFacts): number {
  return from.version && to.version ? to.version.localeCompare(from.version, "en", { numeric: true }) : 0;
}

/** What going back means for the database, and how to get the earlier one. Undefined if `to` can read what is there. */
export function downgradeNote(downgrade: Downgrade): string | undefined {
  const risk = databaseRisk(downgrade);
  return risk && `${risk}. ${offerBackup(downgrade)}`;
}

export function databaseRisk({ from, to, by }: Pick<Downgrade, "from" | "to" | "by">): string | undefined {
  const [newer, older] = [from.version ?? "the later release", to.version ?? "the earlier release"];
  const stays = by === "undo" ? `if ${newer} had opened state.db, that stays` : "state.db stays";
  const direction = directionOf(from, to);
  if (from.database && to.database) {
    const [now, before] = [from.database, to.database];
    if (before.schema < now.schema) {
      return `${stays} at schema ${now.schema} of ${newer}, but ${older} was written for schema ${before.schema}, and may misread it`;
    }
    // Hermes also adds tables without raising the number.
    const added = now.tables.filter((table) => !before.tables.includes(table));
    if (before.schema > now.schema || direction > 0 || added.length === 0) return undefined;
    return `${stays} with ${plural(added.length, "table")} of ${newer} that ${older} cannot prune: ${added.join(", ")}`;
  }
  // An apply of another commit of one version usually goes forward.
  const goesBack = direction < 0 || (direction === 0 && by !== "apply" && from.commit !== to.commit);
  if (!goesBack) return undefined;
  const unknown = [...new Set([...(from.database ? [] : [newer]), ...(to.database ? [] : [older])])];
  return `${stays} as ${newer} left it, and may be too new for ${older}: the database schema of ${unknown.join(" and ")} is not known`;
}

/** The backup that was taken when the host last left that release. An earlier hermes-fleet recorded no version. */
export function backupOf({ version: wanted }: ReleaseFacts, archives: Archive[]): Archive | undefined {
  const ofUpdates = archives.filter(({ reason }) => reason === "update");
  return ofUpdates.find(({ version }) => version && version === wanted) ?? ofUpdates.find(({ version }) => !version);
}

function offerBackup({ to, archives, host, by }: Downgrade): string {
  const archive = backupOf(to, archives);
  if (!archive) {
    return `The host has no backup from before that update; "${sh`hermes-fleet backup --list --host ${host}`}" shows those it has`;
  }
  const pin = by === "apply" ? "" : `pin ${to.version ?? "the earlier release"} in the inventory, and `;
  const start = by === "rollback" ? `${sh`hermes-fleet start --host ${host}`} && ` : "";
  const restore = sh`hermes-fleet restore ${archive.name} --host ${host}`;
  const taken = new Date(archive.takenAt * 1000).toISOString().replace(".000", "");
  return `To return to the backup that ${archive.version ? "the" : "an"} update took at ${taken}, without what the agent has done since, ${pin}run: ${start}${restore}`;
}
