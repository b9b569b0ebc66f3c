import type { Command } from "commander";

export function adoptCommands(_program: Command): void {}
