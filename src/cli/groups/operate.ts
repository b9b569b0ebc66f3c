import { InvalidArgumentError, type Command } from "commander";
import type { Forward } from "../../ssh/terminal.js";
import { count, hostCommand } from "../define.js";
import { runCommand } from "../run.js";

function forward(value: string, earlier: Forward[] = []): Forward[] {
  const [local = 0, remote = local] = /^\d+(:\d+)?$/.test(value) ? value.split(":").map(Number) : [];
  if ([local, remote].some((port) => port < 1 || port > 65535)) {
    throw new InvalidArgumentError("It must be a port, or a port here and one on the host, such as 9000:8642.");
  }
  return [...earlier, { local, remote }];
}

export function operateCommands(program: Command): void {
  hostCommand(program, "logs", "show the hosts' logs, merged by time", () => import("../commands/logs.js"))
    .option("-f, --follow", "go on showing new lines, until Ctrl-C")
    .option("-n, --lines <count>", "lines to show from each host", count, 50)
    .option("--profile <name>", "only this profile, and the gateway that serves it");
  hostCommand(
    program,
    "doctor",
    "check this machine and the hosts; exit 0 well, 2 a problem, 3 could not check",
    () => import("../commands/doctor.js"),
  ).addHelpText("after", "\nWith --host, it adds Hermes's own doctor, the last errors and the gateway's stacks.");
  hostCommand(program, "exec <command...>", "run a command on the hosts", () => import("../commands/exec.js"))
    .usage("[options] -- <command...>")
    .option("--timeout <time>", "end the command after this long", "5m")
    .addHelpText("after", "\nOne argument is a line of sh. Several are a program and its exact arguments.");
  program
    .command("hermes <host> [args...]")
    .usage("<host> [options] -- [args...]")
    .description("run one host's own hermes on this terminal, for logins and pairing")
    .option("-L, --forward <[local:]port>", "make the host's port answer on this machine; may be repeated", forward)
    .action(function () {
      return runCommand(this.name(), () => import("../commands/hermes.js"), this.opts(), this.args);
    });
}
