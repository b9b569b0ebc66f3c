import { InvalidArgumentError, type Command } from "commander";
import { profileNamePattern } from "../../hermes/profile-folders.js";
import { command, hostCommand } from "../define.js";

export function profileName(value: string): string {
  if (!profileNamePattern.test(value)) throw new InvalidArgumentError("It must be a profile's name, or default.");
  return value;
}

export function backupCommands(program: Command): void {
  hostCommand(program, "backup", "take a verified backup on each host now", () => import("../commands/backup.js"))
    .option("--to <dir>", "also fetch it to <dir>/<host>/, encrypted if the host declares recipients")
    .option("--list", "take none, and list the archives that each host has");
  command(
    program,
    "restore <archive>",
    "replace one host's agent data from a file, one of the host's own archives, or `latest`",
    () => import("../commands/restore.js"),
  )
    .option("--profile <name>", "replace this profile alone", profileName)
    .option("--identity <file>", "the age key that opens an encrypted archive")
    .option("-y, --yes", "go ahead without asking");
  command(program, "move <from> <to>", "carry a parked agent to another host", () => import("../commands/move.js"))
    .option("--profile <name>", "move this profile alone", profileName)
    .option("-y, --yes", "go ahead without asking");
}
