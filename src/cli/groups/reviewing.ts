import type { Command } from "commander";
import { command, formatOption, plainCommand } from "../define.js";

export function reviewing(program: Command): void {
  command(program, "check", "validate the inventory, offline", () => import("../commands/check.js"));
  command(
    program,
    "render <dir>",
    "write each host's files to <dir>/<host>/, offline",
    () => import("../commands/render.js"),
  );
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
  command(
    program,
    "pin <tag|branch|commit|latest>",
    "write a Hermes release's version and commit into the inventory",
    () => import("../commands/pin.js"),
  );
  command(
    program,
    "outdated",
    "compare the inventory's pins with the latest release; exit 2 if any is behind",
    () => import("../commands/outdated.js"),
  );
}
