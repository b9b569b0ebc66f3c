import { InvalidArgumentError, type Command } from "commander";
import { profileNamePattern } from "../../hermes/profile-folders.js";
import { command, hostCommand } from "../define.js";
import type { Load } from "../run.js";

function profileName(value: string): string {
  if (!profileNamePattern.test(value)) throw new InvalidArgumentError("It must be a profile's name, or default.");
  return value;
}

export function recovering(program: Command): void {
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
  )
    .option("--partial", "go back even if some of the last apply cannot be undone")
    .option(...yes);
  hostCommand(
    program,
    "unlock",
    "recover hosts and stacks from a run that died",
    () => import("../commands/unlock.js"),
  ).option("--force", "also override a run that is alive, or that cannot be seen from here");
  hostCommand(program, "backup", "take a verified backup on each host now", () => import("../commands/backup.js"))
    .option("--to <dir>", "also fetch it to <dir>/<host>/, encrypted if the host declares recipients")
    .option("--list", "take none, and list the archives that each host has");
  command(
    program,
    "restore <archive>",
    "replace one host's agent data from a file, one of the host's own archives, or `latest`",
    () => import("../commands/restore.js"),
  )
    .option("--profile <name>", "replace this profile alone", profileName)
    .option("--identity <file>", "the age key that opens an encrypted archive")
    .option("-y, --yes", "go ahead without asking");
  command(program, "move <from> <to>", "carry a parked agent to another host", () => import("../commands/move.js"))
    .option("--profile <name>", "move this profile alone", profileName)
    .option("-y, --yes", "go ahead without asking");
}
