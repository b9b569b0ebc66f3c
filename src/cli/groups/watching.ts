import { InvalidArgumentError, type Command } from "commander";
import type { Forward } from "../../ssh/terminal.js";
import { count, formatOption, hostCommand, notifyOption, running } from "../define.js";

function forward(value: string, earlier: Forward[] = []): Forward[] {
  const [local = 0, remote = local] = /^\d+(:\d+)?$/.test(value) ? value.split(":").map(Number) : [];
  if ([local, remote].some((port) => port < 1 || port > 65535)) {
    throw new InvalidArgumentError("It must be a port, or a port here and one on the host, such as 9000:8642.");
  }
  return [...earlier, { local, remote }];
}

export function watching(program: Command): void {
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
  hostCommand(
    program,
    "history",
    "show who changed what, from the hosts' receipts",
    () => import("../commands/history.js"),
  ).option("--limit <count>", "how many of the latest runs to show", count, 50);
  hostCommand(
    program,
    "secrets",
    "list each secret, who uses it and who still holds an old value",
    () => import("../commands/secrets.js"),
  );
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
    .action(running(() => import("../commands/hermes.js")));
}
