import { createInterface } from "node:readline/promises";
import { FleetError } from "../errors.js";

/** Without a terminal nobody can answer a prompt, so the command fails instead of waiting. */
export function requireTerminal(): void {
  if (!process.stdin.isTTY)
    throw new FleetError("There is no terminal on which to ask first.", "add --yes to go ahead.");
}

export async function confirm(question: string): Promise<void> {
  requireTerminal();
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject, and mean no.
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new FleetError("Nothing was changed.");
}
