import type { Command } from "commander";
import { hostCommand } from "../define.js";

export function profileCommands(program: Command): void {
  hostCommand(
    program.command("profile").description("work on one profile"),
    "erase <name>",
    "delete the data of a profile that was removed from the inventory",
    () => import("../commands/profile-erase.js"),
  ).option("--yes", "do not ask first");
}
