import { expect, test } from "vitest";
import { downgradeNote, type Downgrade } from "../../../components/backups/host/downgrade.js";

const release = (version: string, schema?: number, ...more: string[]) => ({
  version,
  database: schema === undefined ? undefined : { schema, tables: ["messages", ...more] },
});
const commits = { from: { version: "0.22.2", commit: "b" }, to: { version: "0.22.2", commit: "a" } };
const archive = (name: string, reason: string, version?: string) =>
  ({ name, reason, version, takenAt: 86400, home: "/h", files: 1, bytes: 1, sha256: "" }) as const;
const across: Downgrade = {
  from: release("0.22.2", 31),
  to: release("0.19.0", 22),
  host: "box",
  archives: [],
  by: "apply",
};

test.each<Partial<Downgrade> & { when: string; says?: RegExp }>([
  { when: "the schema is older", ...across, says: /schema 31 of 0.22.2, but 0.19.0 was written for schema 22/ },
  { when: "the schema is the same", from: release("0.22.3", 31), to: release("0.22.2", 31) },
  { when: "the schema is newer", from: release("0.19.0", 22), to: release("0.22.2", 31) },
  { when: "the code is the same", from: release("0.19.0"), to: release("0.19.0") },
  { when: "one schema is unknown", from: across.from, to: release("0.19.0"), says: /schema of 0.19.0 is not known/ },
  { when: "both are", from: release("0.22.2"), to: release("0.19.0"), says: /of 0.22.2 and 0.19.0 is not known/ },
  { when: "an update's schemas are unknown", from: release("0.9.0"), to: release("0.22.2") },
  { when: "only the tables differ", from: release("0.23.0", 31, "runs"), to: across.from, says: /1 table .*: runs\./ },
  { when: "an update drops a table", from: release("0.22.1", 31, "old"), to: across.from },
  { when: "an apply changes only the commit", ...commits },
  { when: "a rollback changes only the commit", ...commits, by: "rollback", says: /schema of 0.22.2 is not known/ },
  { when: "an update is undone", by: "undo", says: /^if 0.22.2 had opened state.db, that stays at schema 31/ },
])("going back when $when", ({ says, ...downgrade }) => {
  expect(downgradeNote({ ...across, ...downgrade })).toEqual(says && expect.stringMatching(says));
});

test.each<Partial<Downgrade> & { when: string; offers: string }>([
  {
    when: "a later update failed",
    archives: [archive("late.zip", "update", "0.22.2"), archive("right.zip", "update", "0.19.0")],
    offers: "run: hermes-fleet restore right.zip --host box",
  },
  {
    when: "the backup records no version",
    archives: [archive("night.zip", "scheduled"), archive("old.zip", "update")],
    offers: "an update took at 1970-01-02T00:00:00Z",
  },
  { when: "the update took none", archives: [archive("other.zip", "update", "0.18.2")], offers: "has no backup from" },
  {
    when: "the host is held afterwards",
    archives: [archive("right.zip", "update", "0.19.0")],
    by: "rollback",
    offers: "pin 0.19.0 in the inventory, and run: hermes-fleet start --host box && hermes-fleet restore right.zip",
  },
  {
    when: "the update was undone",
    archives: [archive("right.zip", "update", "0.19.0")],
    by: "undo",
    offers: "pin 0.19.0 in the inventory, and run: hermes-fleet restore right.zip",
  },
])("the backup that is offered when $when", ({ offers, ...downgrade }) => {
  expect(downgradeNote({ ...across, ...downgrade })).toContain(offers);
});
