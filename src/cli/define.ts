import { InvalidArgumentError, type Command } from "commander";
import { runCommand, type Load } from "./run.js";

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function count(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return Number(value);
}

/** Each command's code is loaded only when it runs, which keeps `--help` and the quick commands quick. */
export function command(parent: Command, usage: string, description: string, load: Load): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--host <name|glob|@group>", "only these hosts; may be repeated", collect)
    .option("--stack <name>", "only the hosts of this stack; may be repeated", collect)
    .option("--json", "print one JSON document")
    .action(function () {
      return runCommand(this.name(), load, this.opts(), this.args);
    });
}

/** A command that connects to hosts. */
export function hostCommand(parent: Command, usage: string, description: string, load: Load): Command {
  return command(parent, usage, description, load).option("--parallel <count>", "hosts to work on at once", count, 50);
}
