import type { Command } from "commander";
import { command, formatOption, hostCommand, notifyOption, plainCommand } from "../define.js";

export function reviewCommands(program: Command): void {
  command(
    program,
    "diff",
    "show what changed since a git commit, and what restarts, offline",
    () => import("../commands/diff.js"),
  )
    .option("--base <ref>", "the branch, tag or commit to compare with", "HEAD")
    .addOption(formatOption());
  plainCommand(
    program,
    "show <host>",
    "print a host's merged settings, and the line that set each",
    () => import("../commands/show.js"),
  );
  hostCommand(
    program,
    "drift",
    "compare hosts with the inventory; exit 0 clean, 2 drifted, 3 could not check",
    () => import("../commands/drift.js"),
  )
    .addOption(formatOption())
    .addOption(notifyOption());
  hostCommand(program, "status", "say whether each gateway is really serving", () => import("../commands/status.js"))
    .addOption(formatOption())
    .addOption(notifyOption());
}
