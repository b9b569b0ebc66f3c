import type { Command } from "commander";

export function operateCommands(_program: Command): void {}
