import type { Command } from "commander";
import { hostCommand } from "../define.js";

export function reviewCommands(program: Command): void {
  hostCommand(
    program,
    "drift",
    "compare hosts with the inventory; exit 0 clean, 2 drifted, 3 could not check",
    () => import("../commands/drift.js"),
  );
  hostCommand(program, "status", "say whether each gateway is really serving", () => import("../commands/status.js"));
}
