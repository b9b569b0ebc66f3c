import type { Command } from "commander";

export function recoverCommands(_program: Command): void {}
