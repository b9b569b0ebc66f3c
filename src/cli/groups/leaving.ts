import type { Command } from "commander";
import { hostCommand, plainCommand } from "../define.js";

export function leaving(program: Command): void {
  // These two take one exact name, and so have no `--host` or `--stack` that could widen it.
  plainCommand(
    program,
    "retire <host>",
    "take a host out of service: fetch a last backup, and withdraw our secrets",
    () => import("../commands/retire.js"),
  )
    .option("--erase", "then delete the agent's data, archives and logs from the host")
    .option("--to <dir>", "fetch the backup to <dir>/<host>/ (default: ~/hermes-fleet-retired)")
    .option("-y, --yes", "go ahead without asking");
  plainCommand(
    program,
    "forget <host>",
    "drop a dead machine from the state, without connecting",
    () => import("../commands/forget.js"),
  );
  hostCommand(
    program.command("profile").description("work on one profile"),
    "erase <name>",
    "delete the data of a profile that was removed from the inventory",
    () => import("../commands/profile-erase.js"),
  ).option("-y, --yes", "go ahead without asking");
}
