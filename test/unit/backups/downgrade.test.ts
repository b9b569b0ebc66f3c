import { expect, test } from "vitest";
import { downgradeNote } from "../../../src/converge/backups/downgrade.js";

const release = (version: string, databaseSchema?: number) => ({ version, databaseSchema });
const archive = (name: string, reason: string, version?: string) =>
  ({ name, reason, version, takenAt: 86400, home: "/h", files: 1, bytes: 1, sha256: "" }) as const;
const across = { from: release("0.22.2", 31), to: release("0.19.0", 22), host: "box", archives: [] };

test.each([
  { when: "the schema is older", ...across, says: /schema 31 of 0.22.2, but 0.19.0 was written for schema 22/ },
  { when: "the schema is the same", from: release("0.22.3", 31), to: release("0.22.2", 31) },
  { when: "the schema is newer", from: release("0.19.0", 22), to: release("0.22.2", 31) },
  { when: "the code is the same", from: release("0.19.0"), to: release("0.19.0") },
  { when: "one schema is unknown", from: across.from, to: release("0.19.0"), says: /schema of 0.19.0 is not known/ },
  { when: "both are", from: release("0.22.2"), to: release("0.19.0"), says: /of 0.22.2 and 0.19.0 is not known/ },
])("going back when $when", ({ from, to, says }) => {
  expect(downgradeNote({ ...across, from, to })).toEqual(says && expect.stringMatching(says));
});

test.each([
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
    held: true,
    offers: "pin 0.19.0 in the inventory, and run: hermes-fleet start --host box && hermes-fleet restore right.zip",
  },
])("the backup that is offered when $when", ({ archives, held, offers }) => {
  expect(downgradeNote({ ...across, archives, held })).toContain(offers);
});
