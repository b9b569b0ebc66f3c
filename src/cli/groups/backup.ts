import type { Command } from "commander";
import { hostCommand } from "../define.js";

export function backupCommands(program: Command): void {
  hostCommand(program, "backup", "take a verified backup on each host now", () => import("../commands/backup.js"))
    .option("--to <dir>", "also fetch it to <dir>/<host>/, encrypted if the host declares recipients")
    .option("--list", "take none, and list the archives that each host has");
}
