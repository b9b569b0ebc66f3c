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
  releasedTo,
  resultOf,
  targetsVariable,
  unattendedVariable,
  type FleetEvent,
} from "../../events.js";
import type { InventoryHost } from "../../inventory/load.js";
import type { Approval } from "../../operations/approval/of-run.js";
import { relayServer, relayVariable } from "../../secrets/relay.js";
import { readOnce } from "../../secrets/resolve.js";
import { commandAt, commandName, commandType } from "../installer/job.js";
import { removalOf } from "../installer/results.js";
import { pruneHistory } from "./history.js";
import { lockError, locksIn } from "./locks.js";
import { fleetType, hostAt, hostType, pulumi } from "./pulumi.js";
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
  /** The salt of the passphrase that the state was last written with. */
  salt?: string;
  parallel: number;
  overrides: Override[];
  /** Nobody has seen a preview. */
  isUnattended: boolean;
  /** What a preview is to give the effects for, or what an apply must keep to. */
  approval?: Approval;
  /** For a preview: what each host that has left this stack's inventory is now, if it was only renamed or moved. */
  successors?: Map<string, InventoryHost>;
  onEvent: (event: FleetEvent) => void;
}

/** The few fields of Pulumi's engine events that we read. */
interface EngineEvent {
  diagnosticEvent?: { severity: string; message: string };
  resourcePreEvent?: { metadata: { op: string; urn: string } };
}

/**
 * Runs the engine on one stack, and returns what it said if it failed. With `inlinePort`, the engine finds the program
 * and the provider there. Otherwise it starts the project's own.
 */
export async function runEngine(run: EngineRun, inlinePort?: number): Promise<string[] | undefined> {
  const { root, operation, stack, file, only, isNew, salt, parallel } = run;
  // As patterns, because the engine refuses to refresh a plain URN that is not in the stack yet.
  const fleetUrn = `**::${fleetType}`;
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
    ...(inlinePort ? ["--client", `127.0.0.1:${inlinePort}`] : []),
  ];

  const errors: string[] = [];
  const onLine = (line: string): void => {
    // Most events hold a host's whole state, several times over.
    const isWanted = line.startsWith('{"') && (operation === "preview" || line.includes('"diagnosticEvent"'));
    const { diagnosticEvent, resourcePreEvent } = isWanted ? (JSON.parse(line) as EngineEvent) : {};
    if (diagnosticEvent?.severity === "error") errors.push(diagnosticEvent.message.trim());
    const { op, urn = "" } = resourcePreEvent?.metadata ?? {};
    if (operation === "preview" && op === "delete") reportRemoval(run, urn);
    if (operation === "preview" && op === "delete-replaced") run.onEvent(plannedRemoval(stack, urn));
  };
  const folder = await mkdtemp(join(tmpdir(), "hermes-fleet-"));
  const start = (env: Record<string, string>): ReturnType<typeof pulumi> =>
    pulumi(root, [...args, ...configArguments(join(root, file), folder, salt)], { env, onLine });
  const running = inlinePort
    ? start({ PULUMI_DEBUG_PROVIDERS: `hermes-fleet:${inlinePort}` })
    : withChildren(run, folder, start);
  const { code, stderr } = await running.finally(() => rm(folder, { recursive: true }));
  if (operation === "up") pruneHistory(root, stack);
  if (code === 0) return undefined;
  const locks = locksIn(stderr);
  if (locks.length > 0) return locks.map((lock) => lockError(stack, lock).message);
  return [...errors, stderr.trim()].filter(Boolean);
}

const nameIn = (urn: string): string => urn.slice(urn.lastIndexOf("::") + 2);

const plannedRemoval = (stack: string, urn: string): FleetEvent => ({
  type: "planned",
  removal: `${stack}/${nameIn(urn)}`,
});

/** A preview never asks the provider about a delete. */
export function reportRemoval({ stack, successors, onEvent }: EngineRun, urn: string): void {
  const command = commandAt(urn);
  if (command && successors?.get(command.host)?.spec.installers?.[command.installer]) return;
  const successor = successors?.get(hostAt(urn) ?? "");
  if (successor) return onEvent({ type: "result", ...releasedTo(successor, nameIn(urn)) });
  onEvent(plannedRemoval(stack, urn));
  removalOf(urn).forEach(onEvent);
  if (urn.endsWith(`${hostType}::${nameIn(urn)}`)) onEvent({ type: "result", ...resultOf(nameIn(urn), "removed") });
}

/** The engine's children learn of the run from variables, and report and ask through sockets in `folder`. */
async function withChildren<T>(
  { root, only, overrides, isUnattended, approval, onEvent }: EngineRun,
  folder: string,
  start: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const [events, secrets, approvalFile] = [join(folder, "events"), join(folder, "secrets"), join(folder, "approval")];
  if (approval) writeFileSync(approvalFile, JSON.stringify(approval));
  const relay = relayServer((command) => readOnce(root, { command }));
  const server = createServer((client) => {
    // A provider that is killed leaves half a line.
    createInterface(client).on("line", (line) => line.endsWith("}") && onEvent(JSON.parse(line) as FleetEvent));
  });
  try {
    await Promise.all([once(server.listen(events), "listening"), once(relay.listen(secrets), "listening")]);
    return await start({
      [eventsVariable]: events,
      [relayVariable]: secrets,
      [overridesVariable]: overrides.join(),
      [unattendedVariable]: isUnattended ? "1" : "",
      [approvalVariable]: approval ? approvalFile : "",
      PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
      ...(only && { [targetsVariable]: only.join() }),
    });
  } finally {
    relay.close();
    await once(server.close(), "close");
  }
}
