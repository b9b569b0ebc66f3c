import type { Command } from "commander";

export function tccCommands(_program: Command): void {}
