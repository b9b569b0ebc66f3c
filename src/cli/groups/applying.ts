import type { Command } from "commander";
import { command, hostCommand } from "../define.js";

export function applying(program: Command): void {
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
  command(
    program,
    "pipeline",
    "print the canaries, stacks and hosts that may be away, for CI",
    () => import("../commands/pipeline.js"),
  ).option("--emptied", "also ask the backend which stacks have lost their last host");
}
