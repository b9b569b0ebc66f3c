import { createInterface } from "node:readline/promises";
import { FleetError } from "../errors.js";

/** Without a terminal nobody can answer a prompt, so the command fails instead of waiting. */
export function requireTerminal(): void {
  if (!process.stdin.isTTY)
    throw new FleetError("There is no terminal on which to ask first.", "add --yes to go ahead.");
}

/** Returns the line that the operator types, or undefined after Ctrl-C or Ctrl-D. */
export async function askOperator(question: string): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => undefined);
  terminal.close();
  return answer?.trim();
}

export async function confirm(question: string): Promise<void> {
  requireTerminal();
  const answer = (await askOperator(`${question} [y/N] `)) ?? "no";
  if (!/^y(es)?$/i.test(answer)) throw new FleetError("Nothing was changed.");
}
