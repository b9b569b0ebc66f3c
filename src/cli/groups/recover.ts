import type { Command } from "commander";
import { hostCommand } from "../define.js";
import type { Load } from "../run.js";
import { profileName } from "./backup.js";

export function recoverCommands(program: Command): void {
  const recovery = (name: string, description: string, load: Load): Command =>
    hostCommand(program, name, description, load)
      .option("--profile <name>", "this profile alone", profileName)
      .option("--reason <text>", "why, for the receipt and for whoever finds the hold")
      .option("--no-drain", "do not wait for work in flight");
  const yes = ["-y, --yes", "go ahead on several hosts without asking"] as const;

  recovery("stop", "stop agents, and hold them so until `start`", () => import("../commands/stop.js")).option(...yes);
  recovery("start", "lift a hold, and start what is stopped", () => import("../commands/start.js"));
  recovery("restart", "drain and restart gateways, canaries first", () => import("../commands/restart.js")).option(
    ...yes,
  );
  recovery(
    "rollback",
    "go back to the previous release and config, and hold the host there",
    () => import("../commands/rollback.js"),
  ).option(...yes);
}
