import { Option, type Command } from "commander";
import { command, hostCommand } from "../define.js";
import { runCommand } from "../run.js";

export function startCommands(program: Command): void {
  const forWorkflows = (flags: string, description: string): Option =>
    new Option(flags, description).implies({ github: true });

  program
    .command("init")
    .description("make this folder a fleet repository; it never overwrites a file")
    .option("--ssh <destination>", "the first host, as you would give it to ssh, or `local`")
    .option("--name <name>", "its name in the inventory")
    .option("--admin <destination>", "a login there with passwordless sudo")
    .option("--ssh-config <file>", "an ssh config to use instead of your own")
    .option("--hermes <version>", "the version of Hermes to install")
    .option("--commit <sha>", "that version's commit, for upstream's installer")
    .addOption(new Option("--pypi", "install Hermes from PyPI instead").conflicts("commit"))
    .option("--backend <url>", "where Pulumi keeps state, such as s3://my-bucket")
    .option("-y, --yes", "trust the host's key without asking")
    .option("--json", "print one JSON document")
    .optionsGroup("GitHub Actions:")
    .option("--github", "write workflows, also into an existing fleet")
    .addOption(forWorkflows("--runner <label>", "a runner that reaches the hosts").default("ubuntu-latest"))
    .addOption(forWorkflows("--ssh-key-secret <name>", "the secret that holds its SSH key").default("FLEET_SSH_KEY"))
    .addOption(forWorkflows("--secret <name...>", "secrets to pass on, beyond those that the inventory names"))
    .addOption(forWorkflows("--notify <command>", "given to the scheduled drift and status"))
    .addOption(forWorkflows("--branch <name>", "the branch that is applied"))
    .action(function () {
      return runCommand("init", () => import("../commands/init.js"), this.opts(), []);
    });
  hostCommand(
    program,
    "trust",
    "add the hosts' keys to the repository's known_hosts",
    () => import("../commands/trust.js"),
  )
    .option("-y, --yes", "add the keys without asking")
    .option("--replace-changed", "also replace a key that has changed");
  command(
    program,
    "jobs",
    "print the canaries, stacks and hosts that may be away, for CI",
    () => import("../commands/jobs.js"),
  ).option("--emptied", "also ask the backend which stacks have lost their last host");
}
