import type { Command } from "commander";
import { runCommand } from "../run.js";

export function adoptCommands(program: Command): void {
  program
    .command("scan <ssh>")
    .description("print the inventory entry of a host that was set up by hand; it changes nothing")
    .option("--name <name>", "its name in the inventory")
    .option("--admin <destination>", "a login there with passwordless sudo")
    .option("--ssh-config <file>", "an ssh config to use instead of the inventory's, or your own")
    .option("--hermes-home <path>", "the agent's data on the host, where there are several homes")
    .option("--install <path>", "Hermes's checkout or virtual environment on the host, where there are several")
    .option("--json", "print one JSON document")
    .action(function () {
      return runCommand("scan", () => import("../commands/scan.js"), this.opts(), this.args);
    });
}
