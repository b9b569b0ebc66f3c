import type { Command } from "commander";

export function leaveCommands(_program: Command): void {}
