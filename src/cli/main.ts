import { Command } from "commander";
import { packageVersion } from "../package.js";
import { backupCommands } from "./groups/backup.js";
import { coreCommands } from "./groups/core.js";
import { profileCommands } from "./groups/profile.js";
import { reviewCommands } from "./groups/review.js";
import { startCommands } from "./groups/start.js";
import { tccCommands } from "./groups/tcc.js";
import { updateCommands } from "./groups/update.js";

const program = new Command("hermes-fleet")
  .description("Infrastructure as code for Hermes Agent, on Pulumi.")
  .version(packageVersion)
  .showHelpAfterError("(see hermes-fleet --help)");

for (const addTo of [
  coreCommands,
  startCommands,
  reviewCommands,
  updateCommands,
  backupCommands,
  profileCommands,
  tccCommands,
])
  addTo(program);

await program.parseAsync();
