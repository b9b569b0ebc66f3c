import { Command } from "commander";
import { packageVersion } from "../package.js";
import { adoptCommands } from "./groups/adopt.js";
import { backupCommands } from "./groups/backup.js";
import { coreCommands } from "./groups/core.js";
import { leaveCommands } from "./groups/leave.js";
import { operateCommands } from "./groups/operate.js";
import { profileCommands } from "./groups/profile.js";
import { recoverCommands } from "./groups/recover.js";
import { reviewCommands } from "./groups/review.js";
import { startCommands } from "./groups/start.js";
import { tccCommands } from "./groups/tcc.js";
import { updateCommands } from "./groups/update.js";

const program = new Command("hermes-fleet")
  .description("Infrastructure as code for Hermes Agent, on Pulumi.")
  .version(packageVersion)
  .showHelpAfterError("(see hermes-fleet --help)");

const headings = {
  "Starting:": [startCommands, adoptCommands],
  "Applying:": [coreCommands, updateCommands],
  "Watching:": [reviewCommands, operateCommands, tccCommands],
  "Recovering:": [recoverCommands, backupCommands],
  "Leaving:": [leaveCommands, profileCommands],
};

for (const [heading, groups] of Object.entries(headings)) {
  program.commandsGroup(heading);
  for (const addTo of groups) addTo(program);
}

await program.parseAsync();
