import type { Command } from "commander";

export function updateCommands(_program: Command): void {}
