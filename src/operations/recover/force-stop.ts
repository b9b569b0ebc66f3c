// A stop that needs no lock, no guard and no room on the disk. It stops first, and records after.
import { randomUUID } from "node:crypto";
import { replaceFile, type Host } from "../../converge/index.js";
import { undrain } from "../../converge/gateway/drain.js";
import { processScripts, type Agents } from "../../converge/gateway/processes.js";
import { holdWrite } from "../../converge/hold.js";
import type { Service } from "../../converge/in-service.js";
import { managerOf } from "../../converge/managers/index.js";
import { switchLimit } from "../../converge/managers/manager.js";
import { receiptScript } from "../../converge/receipts.js";
import { Transaction } from "../../converge/transaction.js";
import { FleetError, UnreachableError } from "../../errors.js";
import { sh } from "../../shell.js";
import type { AppliedHost } from "./applied-host.js";
import { withHold, type RecoveryRequest } from "./recovery.js";

/**
 * Returns false if another run is there, which may yet start the services. The hold is written before looking for one,
 * so a run either is seen here or will see the hold.
 */
export async function forceStop(
  host: Host,
  request: RecoveryRequest,
  hostState: AppliedHost,
  services: Service[],
  agents: Agents[],
): Promise<boolean> {
  const { hold, transaction } = host.layout;
  const { content } = holdWrite(host.layout, withHold(hostState.holds, "stop", request));
  const processes = agents.map((some) => processScripts(some, host));
  const { profile, reason } = request;
  const entry = { run: randomUUID(), action: "stop", outcome: "confirmed", profile, reason } as const;
  const endProcesses = processes.map(({ end }) => end);
  const endDrains = services.flatMap(({ gateway }) => (gateway ? undrain(gateway) : []));
  // Each part has a subshell, so that its failure ends only itself, and prints a word.
  const part = (failure: string, lines: string[]): string =>
    `(set -e\n${lines.join("\n") || ":"}\n) >&2\n[ $? = 0 ] || echo ${failure}`;
  const script = [
    "set +e",
    ...processes.map(({ note }) => note),
    part("restartable", managerOf(host.machine).switchOff(services, host.machine)),
    part("running", endProcesses),
    part("ignored", endDrains),
    part("unheld", [replaceFile(hold, content!)]),
    sh`if lock_is_live || [ -d ${transaction} ]; then echo busy; exit 0; fi`,
    part("ignored", [await receiptScript(host, entry)]),
    "echo finished",
  ];
  const { words, errors } = await outcomeOf(host, script.join("\n"));
  if (words.includes("busy")) return false;
  if (!words.includes("finished"))
    throw new FleetError(`stopping was cut short, so the agent may be running:\n${errors}`);
  const lasting = [
    words.includes("restartable") && "its services could not be switched off for good, so they may start again",
    words.includes("unheld") && "the hold could not be written, so an apply would start it again",
  ].filter(Boolean);
  if (words.includes("running")) throw new FleetError(`some of the agent's processes are still running:\n${errors}`);
  if (lasting.length === 0) return true;
  throw new FleetError(
    `the agent is down, but ${lasting.join(", and ")}:\n${errors}`,
    "put that right, and stop again.",
  );
}

async function outcomeOf(host: Host, script: string): Promise<{ words: string[]; errors: string }> {
  // Errors are indented, which tells them from the words.
  const marked = `exec 3>&1\n{\n${script}\n} 2>&1 >&3 | sed 's/^/  /'`;
  const lines = (await host.run("stopping", marked, switchLimit)).split("\n");
  const errors = lines.filter((line) => line.startsWith("  ")).slice(-10);
  return { words: lines, errors: host.redactor.text(errors.join("\n")) };
}

/** Takes the lock from whichever run has it, and waits for the host to undo that run's change. */
export async function evict(host: Host): Promise<string[]> {
  host.progress("overriding the run that is changing this host");
  const script = sh`if lock_is_live; then echo "$lock_holder"; rm -f ${host.layout.lock} || kill "$lock_pid"; fi`;
  const holder = (await host.run("overriding the lock", script)).trim();
  await Transaction.settle(host).catch((error: unknown) => {
    // The stop that follows sees that the change is still open.
    if (error instanceof UnreachableError) throw error;
  });
  return holder ? [`overrode the run of ${holder}; whatever it had not confirmed was undone`] : [];
}
