import type { Command } from "commander";
import { command, hostCommand } from "../define.js";

export function coreCommands(program: Command): void {
  command(program, "check", "validate the inventory, offline", () => import("../commands/check.js"));
  command(
    program,
    "render <dir>",
    "write each host's files to <dir>/<host>/, offline",
    () => import("../commands/render.js"),
  );
  hostCommand(
    program,
    "preview",
    "show what would change, and what would restart",
    () => import("../commands/preview.js"),
  );
  hostCommand(program, "up", "apply the inventory: every stack, canaries first", () => import("../commands/up.js"))
    .option("-y, --yes", "apply without showing a preview and asking")
    .option("--no-drain", "restart gateways without waiting for turns in flight")
    .option("--no-canaries", "treat canaries like any other host")
    .option("--no-backup", "change a release without taking a backup first");
  command(program, "env", "print the shell exports that plain `pulumi` needs", () => import("../commands/env.js"));
}
