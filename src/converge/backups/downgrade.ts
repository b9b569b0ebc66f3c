// Going back to an older release leaves `state.db` as the newer one migrated it.
import { sh } from "../../shell.js";
import type { Archive } from "./archives.js";

/** As much as is known of a release. */
interface ReleaseFacts {
  version?: string;
  commit?: string;
  databaseSchema?: number;
}

export interface Downgrade {
  from: ReleaseFacts;
  to: ReleaseFacts;
  /** From `archivesOfHome`. */
  archives: Archive[];
  /** The host's name in the inventory. */
  host: string;
  /** It is a `rollback`, which holds the host and leaves the newer release in the inventory. */
  held?: boolean;
}

/** What going back means for the database, and how to get the earlier one. Undefined if `to` can read what is there. */
export function downgradeNote(downgrade: Downgrade): string | undefined {
  const finding = compareSchemas(downgrade);
  return finding && `${finding}. ${offerBackup(downgrade)}`;
}

function compareSchemas({ from, to }: Downgrade): string | undefined {
  const [newer, older] = [from.version ?? "the release in use", to.version ?? "the earlier release"];
  if (from.databaseSchema !== undefined && to.databaseSchema !== undefined) {
    if (to.databaseSchema >= from.databaseSchema) return undefined;
    return `state.db stays at schema ${from.databaseSchema} of ${newer}, but ${older} was written for schema ${to.databaseSchema}, and may misread it or fail to prune it`;
  }
  if (from.version !== undefined && from.version === to.version && from.commit === to.commit) return undefined;
  const unknown = [
    ...(from.databaseSchema === undefined ? [newer] : []),
    ...(to.databaseSchema === undefined ? [older] : []),
  ];
  return `state.db stays as ${newer} left it, and may be too new for ${older}: the database schema of ${unknown.join(" and ")} is not known`;
}

function offerBackup({ to, archives, host, held }: Downgrade): string {
  const ofUpdates = archives.filter(({ reason }) => reason === "update");
  // An earlier hermes-fleet did not record which version a backup came from.
  const archive =
    ofUpdates.find(({ version }) => version && version === to.version) ?? ofUpdates.find(({ version }) => !version);
  if (!archive) {
    return `The host has no backup from before that update; "${sh`hermes-fleet backup --list --host ${host}`}" shows those it has`;
  }
  const restore = sh`hermes-fleet restore ${archive.name} --host ${host}`;
  const steps = held
    ? `pin ${to.version ?? "the earlier release"} in the inventory, and run: ${sh`hermes-fleet start --host ${host}`} && ${restore}`
    : `run: ${restore}`;
  const taken = new Date(archive.takenAt * 1000).toISOString().replace(".000", "");
  return `To return to the backup that ${archive.version ? "the" : "an"} update took at ${taken}, without what the agent has done since, ${steps}`;
}
