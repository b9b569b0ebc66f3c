import { backups } from "../../../components/backups/host/kind.js";
import { fleet, home, table } from "../../support/planning.js";
import { hasData, releases } from "./hosts.js";
import { release } from "../../../components/hermes/host/release.js";

const nightly = "backups: { keep: 7 }";
const run = "~/.hermes-fleet/programs/backup/run";
const program =
  "__main__.py chats.py contents.py downloads.py live.py pack.py paths.py run store.py unpack.py writers.py";
const paths = program.split(" ").map((name) => `~/.hermes-fleet/programs/backup/${name}`);
const encrypted = `backups: { ship: [cp, "{archive}", /mnt], recipients: [age1${"q".repeat(58)}] }`;
const update = { after: [release], was: undefined, now: "backups: { schedule: never }" };
const older = releases("old pypi 0.18.2 - defaults 30 yes no");

export default [
  table("backups", backups, { was: nightly, now: nightly }, [
    {
      when: "the host is new",
      was: undefined,
      then: { changes: paths.map((path) => `add ${path} (pending)`), writes: paths },
    },
    { when: "nothing changed", then: {} },
    {
      when: "backups.keep changed",
      now: "backups: { keep: 3 }",
      then: { changes: [`change ${run} (pending)`], writes: [run] },
    },
    {
      when: "someone edited the program",
      files: { [`${fleet}/programs/backup/run`]: "exit 0\n" },
      then: { changes: [`change ${run} (edited)`], writes: [`${run}, keeping a copy`] },
    },
    {
      when: "the schedule is turned off",
      now: "backups: { schedule: never }",
      then: { changes: paths.map((path) => `remove ${path} (pending)`), writes: paths.map((path) => `delete ${path}`) },
    },
    {
      when: "archives are to be encrypted, and age is missing",
      was: encrypted,
      now: encrypted,
      then: { notes: ["until age is installed"] },
    },
    {
      when: "archives are to be encrypted, and age is there",
      was: encrypted,
      now: encrypted,
      scripts: { "command -v age": true },
      then: {},
    },
    {
      when: "Hermes is updated, even with no schedule",
      ...update,
      scripts: { ...older, ...hasData(home) },
      then: { backup: ["taking a backup"] },
    },
    { when: "Hermes is installed into an empty home", ...update, then: {} },
  ]),
];
