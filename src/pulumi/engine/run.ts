import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Override } from "../../converge/host.js";
import {
  approvalVariable,
  eventsVariable,
  overridesVariable,
  resultOf,
  targetsVariable,
  unattendedVariable,
  type FleetEvent,
} from "../../events.js";
import type { Approval } from "../../operations/approval/of-run.js";
import { relayServer, relayVariable } from "../../secrets/relay.js";
import { readOnce } from "../../secrets/resolve.js";
import { commandName, commandType } from "../installer/job.js";
import { removalOf } from "../installer/results.js";
import { pruneHistory } from "./history.js";
import { lockError, locksIn } from "./locks.js";
import { hostType, pulumi } from "./pulumi.js";
import { configArguments } from "./stack-file.js";
import { backendName } from "./stack-names.js";

export interface EngineRun {
  root: string;
  operation: "preview" | "up";
  stack: string;
  /** The stack's file, relative to the project. */
  file: string;
  /** Limits the run to these hosts. Without it, the run also removes hosts that are no longer declared. */
  only?: string[];
  /** The stack has never been applied. */
  isNew: boolean;
  parallel: number;
  overrides: Override[];
  /** Nobody has seen a preview. */
  isUnattended: boolean;
  /** What a preview is to give the effects for, or what an apply must keep to. */
  approval?: Approval;
  onEvent: (event: FleetEvent) => void;
}

/** The few fields of Pulumi's engine events that we read. */
interface EngineEvent {
  diagnosticEvent?: { severity: string; message: string };
  resourcePreEvent?: { metadata: { op: string; urn: string; type: string } };
}

/** Runs the engine on one stack. Returns what it said if it failed. */
export async function runEngine(run: EngineRun): Promise<string[] | undefined> {
  const { root, operation, stack, file, only, isNew, parallel, overrides, isUnattended, approval, onEvent } = run;
  // As patterns, because the engine refuses to refresh a plain URN that is not in the stack yet.
  const fleetUrn = "**::hermes-fleet:index:Fleet";
  const hostUrns = (name: string): string[] => [
    `${fleetUrn}$${hostType}::${name}`,
    `${fleetUrn}$${commandType}::${commandName(name, "*")}`,
  ];
  // A targeted Fleet would take all its hosts with it, so it is targeted only to create it.
  const targets = only ? [...(isNew ? [`${fleetUrn}::fleet`] : []), ...only.flatMap(hostUrns)] : [];
  const args = [
    ...(operation === "up" ? ["up", "--yes", "--skip-preview", "--continue-on-error"] : ["preview"]),
    ...["--stack", backendName(root, stack), "--refresh", "--json", "--parallel", `${parallel}`, "--color", "never"],
    ...targets.flatMap((urn) => ["--target", urn]),
  ];

  const errors: string[] = [];
  const onLine = (line: string): void => {
    const { diagnosticEvent, resourcePreEvent } = line.startsWith('{"') ? (JSON.parse(line) as EngineEvent) : {};
    if (diagnosticEvent?.severity === "error") errors.push(diagnosticEvent.message.trim());
    const { op, type, urn = "" } = resourcePreEvent?.metadata ?? {};
    // A preview never asks the provider about a delete.
    if (operation === "preview" && (op === "delete" || op === "delete-replaced")) {
      onEvent({ type: "planned", removal: `${stack}/${urn.slice(urn.lastIndexOf("::") + 2)}` });
    }
    if (operation === "preview" && op === "delete") removalOf(urn).forEach(onEvent);
    if (operation === "preview" && op === "delete" && type === hostType) {
      onEvent({ type: "result", ...resultOf(urn.slice(urn.lastIndexOf("::") + 2), "removed") });
    }
  };
  const { code, stderr } = await listening(root, onEvent, (sockets, folder) => {
    const approvalFile = join(folder, "approval.json");
    if (approval) writeFileSync(approvalFile, JSON.stringify(approval));
    const env = {
      ...sockets,
      [overridesVariable]: overrides.join(),
      [unattendedVariable]: isUnattended ? "1" : "",
      [approvalVariable]: approval ? approvalFile : "",
      PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
      ...(only && { [targetsVariable]: only.join() }),
    };
    return pulumi(root, [...args, ...configArguments(join(root, file), folder)], { env, onLine });
  });
  if (operation === "up") pruneHistory(root, stack);
  if (code === 0) return undefined;
  const locks = locksIn(stderr);
  if (locks.length > 0) return locks.map((lock) => lockError(stack, lock).message);
  return [...errors, stderr.trim()].filter(Boolean);
}

/** The provider is the engine's child, not ours, so it reports and asks through sockets, which variables name. */
async function listening<T>(
  root: string,
  onEvent: (event: FleetEvent) => void,
  work: (sockets: Record<string, string>, folder: string) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "hermes-fleet-"));
  const [events, secrets] = [join(folder, "events"), join(folder, "secrets")];
  const relay = relayServer((command) => readOnce(root, { command }));
  const server = createServer((client) => {
    // A provider that is killed leaves half a line.
    createInterface(client).on("line", (line) => line.endsWith("}") && onEvent(JSON.parse(line) as FleetEvent));
  });
  try {
    await Promise.all([once(server.listen(events), "listening"), once(relay.listen(secrets), "listening")]);
    return await work({ [eventsVariable]: events, [relayVariable]: secrets }, folder);
  } finally {
    relay.close();
    await once(server.close(), "close");
    await rm(folder, { recursive: true });
  }
}
