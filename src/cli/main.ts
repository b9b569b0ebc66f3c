import { Command } from "commander";
import { packageVersion } from "../package.js";
import { applying } from "./groups/applying.js";
import { leaving } from "./groups/leaving.js";
import { macs } from "./groups/macs.js";
import { recovering } from "./groups/recovering.js";
import { reviewing } from "./groups/reviewing.js";
import { starting } from "./groups/starting.js";
import { watching } from "./groups/watching.js";

const program = new Command("hermes-fleet")
  .description("Infrastructure as code for Hermes Agent, on Pulumi.")
  .version(packageVersion)
  .helpCommand(false)
  .showHelpAfterError("(see hermes-fleet --help)");

const groups = {
  "Starting:": starting,
  "Reviewing:": reviewing,
  "Applying:": applying,
  "Watching:": watching,
  "Macs:": macs,
  "Recovering:": recovering,
  "Leaving:": leaving,
};
for (const [heading, addTo] of Object.entries(groups)) addTo(program.commandsGroup(heading));

await program.parseAsync();
