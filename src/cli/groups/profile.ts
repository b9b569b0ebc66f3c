import type { Command } from "commander";

export function profileCommands(_program: Command): void {}
