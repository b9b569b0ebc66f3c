import type { Command } from "commander";
import { hostCommand } from "../define.js";
import { runCommand, type Load } from "../run.js";

export function leaveCommands(program: Command): void {
  hostCommand(
    program,
    "secrets",
    "list each secret, who uses it and who still holds an old value",
    () => import("../commands/secrets.js"),
  );
  oneHostCommand(
    program,
    "retire <host>",
    "take a host out of service: fetch a last backup, and withdraw our secrets",
    () => import("../commands/retire.js"),
  )
    .option("--erase", "then delete the agent's data, archives and logs from the host")
    .option("--to <dir>", "fetch the backup to <dir>/<host>/ (default: ~/hermes-fleet-retired)")
    .option("-y, --yes", "go ahead without asking");
  oneHostCommand(
    program,
    "forget <host>",
    "drop a dead machine from the state, without connecting",
    () => import("../commands/forget.js"),
  );
}

/** It takes one exact name, and so has no `--host` or `--stack` that could widen it. */
function oneHostCommand(parent: Command, usage: string, description: string, load: Load): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print one JSON document")
    .action(function () {
      return runCommand(this.name(), load, this.opts(), this.args);
    });
}
