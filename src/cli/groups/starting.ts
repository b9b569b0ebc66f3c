import { Option, type Command } from "commander";
import { hostCommand, running } from "../define.js";

export function starting(program: Command): void {
  const forWorkflows = (flags: string, description: string): Option =>
    new Option(flags, description).implies({ github: true });

  program
    .command("init")
    .description("make this folder a fleet repository; it never overwrites a file")
    .option("--ssh <destination>", "the first host, as you would give it to ssh, or `local`")
    .option("--name <name>", "its name in the inventory")
    .option("--admin <destination>", "a login there with passwordless sudo")
    .option("--ssh-config <file>", "an ssh config to use instead of your own")
    .option("--hermes <version>", "the version of Hermes to install; by default the newest that is supported")
    .option("--commit <sha>", "the commit to install; with --hermes, upstream is not asked")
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
    .action(running(() => import("../commands/init.js")));
  hostCommand(
    program,
    "trust",
    "add the hosts' keys to the repository's known_hosts",
    () => import("../commands/trust.js"),
  )
    .option("-y, --yes", "add the keys without asking")
    .option("--replace-changed", "also replace a key that has changed");
  program
    .command("scan <ssh>")
    .description("print the inventory entry of a host that was set up by hand; it changes nothing")
    .option("--name <name>", "its name in the inventory")
    .option("--admin <destination>", "a login there with passwordless sudo")
    .option("--ssh-config <file>", "an ssh config to use instead of the inventory's, or your own")
    .option("--hermes-home <path>", "the agent's data on the host, where there are several homes")
    .option("--install <path>", "Hermes's checkout or virtual environment on the host, where there are several")
    .option("--json", "print one JSON document")
    .action(running(() => import("../commands/scan.js")));
}
