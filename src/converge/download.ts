import { setTimeout as sleep } from "node:timers/promises";
import { ScriptError, type Host, type Limits } from "./host.js";
import type { StagingStep } from "./plan.js";
import { hostScript } from "./scripts.js";

export const downloadLimit = { timeoutMs: 30 * 60_000 };
const worthRetrying = 75;
const retryAfterSeconds = [2, 8];

/** Runs a script that may use `templates/host/download.sh`. Exit code 75 marks a passing fault, and is retried. */
export async function runWithRetries(host: Host, doing: string, script: string, limits?: Limits): Promise<void> {
  await readWithRetries(host, doing, script, limits);
}

/** Like `runWithRetries`, and returns what the script printed. */
export async function readWithRetries(
  host: Host,
  doing: string,
  script: string,
  limits: Limits = downloadLimit,
): Promise<Buffer> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await host.runForBytes(doing, `set -e\n${hostScript("host/download")}\n${script}`, limits);
    } catch (error) {
      const pause = retryAfterSeconds[attempt];
      if (!(error instanceof ScriptError && error.code === worthRetrying && pause)) throw error;
      host.progress(`${doing} failed; trying again in ${pause}s`);
      await sleep(pause * 1000);
    }
  }
}

/** A staging step that runs one script with retries. `lines` is called only when the step runs. */
export function downloadStep(makes: string, doing: string, lines: (host: Host) => string[]): StagingStep {
  return { makes, doing, run: (host) => runWithRetries(host, doing, lines(host).join("\n")) };
}
