// Completion for bash, zsh and fish. The shell's script runs `hermes-fleet complete -- WORDS` at each Tab.
import tab from "@bomb.sh/tab/commander";
import type { Command } from "commander";
import { catching, FleetError } from "../errors.js";
import { namesInInventory } from "../inventory/names.js";
import { findProject } from "../project.js";

type Names = ReturnType<typeof namesInInventory>;
type Offer = (value: string, description: string) => void;

const choices: Record<string, (names: Names) => string[]> = {
  host: ({ hosts }) => hosts,
  from: ({ hosts }) => hosts,
  to: ({ hosts }) => hosts,
  "host[/profile]": ({ hosts }) => hosts,
  "--host": ({ hosts, groups }) => [...hosts, ...groups.map((group) => `@${group}`)],
  "--group": ({ groups }) => groups,
  "--role": ({ roles }) => roles,
};

export function addCompletion(program: Command): void {
  const offering = (choose: (names: Names) => string[]) => (offer: Offer) => {
    // Outside a fleet, or in a broken one, there is just nothing to offer.
    const names = catching(FleetError, () => namesInInventory(findProject()));
    if (!(names instanceof FleetError)) for (const name of choose(names)) offer(name, "");
  };
  for (const command of tab(program, { completionCommandName: "completion" }).commands.values()) {
    for (const [name, option] of command.options) {
      if (choices[`--${name}`]) option.handler = offering(choices[`--${name}`]!);
    }
    for (const [name, argument] of command.arguments) if (choices[name]) argument.handler = offering(choices[name]);
  }
}
