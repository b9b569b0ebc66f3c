import { InvalidArgumentError, Option, type Command } from "commander";
import { formats, runCommand, type Load, type Options } from "./run.js";

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function count(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return Number(value);
}

/** Each command's code is loaded only when it runs, which keeps `--help` and the quick commands quick. */
export function running(load: Load): (this: Command) => Promise<void> {
  return function () {
    return runCommand(this.name(), load, this.opts(), this.args);
  };
}

export function plainCommand(parent: Command, usage: string, load: Load): Command {
  return parent.command(usage).option("--json", "print one JSON document").action(running(load));
}

/** A command that works on all hosts, or on those chosen. */
export function command(parent: Command, usage: string, load: Load): Command {
  return plainCommand(parent, usage, load)
    .option("--host <name|glob|@group>", "only these hosts; may be repeated", collect)
    .option("--stack <name>", "only the hosts of this stack; may be repeated", collect);
}

/** A command that connects to hosts. */
export function hostCommand(parent: Command, usage: string, load: Load): Command {
  return command(parent, usage, load).option("--parallel <count>", "hosts to work on at once", count, 50);
}

export function formatOption(...more: string[]): Option {
  return new Option("--format <name>", "how to print the report").choices([...formats, ...more]).conflicts("json");
}

// An unset variable in a CI job must not turn the alarm off unnoticed.
function notEmpty(value: string): string {
  if (!value.trim()) throw new InvalidArgumentError("It is empty.");
  return value;
}

/** A command that is run on a schedule, to raise an alarm. */
export function watchCommand(parent: Command, usage: string, load: Load): Command {
  return hostCommand(parent, usage, load)
    .addOption(formatOption("prometheus"))
    .option(
      "--notify <command>",
      "unless all is well, run this shell command with the report on its standard input",
      notEmpty,
    )
    .option(
      "--notify-on-change <file>",
      "notify only of a change, recovery included; the file keeps the last state",
      notEmpty,
    )
    .hook("preAction", (watching) => {
      const { notify, notifyOnChange } = watching.opts<Options>();
      if (notifyOnChange && !notify) watching.error("error: option '--notify-on-change <file>' needs --notify");
    });
}
