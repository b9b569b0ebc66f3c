import type { Command } from "commander";
import { command, count, hostCommand } from "../define.js";

export function updateCommands(program: Command): void {
  command(
    program,
    "pin <tag|branch|latest>",
    "write a Hermes release's version and commit into the inventory",
    () => import("../commands/pin.js"),
  );
  command(
    program,
    "outdated",
    "compare the inventory's pins with the latest release; exit 2 if any is behind",
    () => import("../commands/outdated.js"),
  );
  hostCommand(
    program,
    "unlock",
    "recover hosts and stacks from a run that died",
    () => import("../commands/unlock.js"),
  ).option("--force", "also override a run that is alive, or that cannot be seen from here");
  hostCommand(
    program,
    "history",
    "show who changed what, from the hosts' receipts",
    () => import("../commands/history.js"),
  ).option("--limit <count>", "how many of the latest runs to show", count, 50);
}
