import { connect } from "node:net";
import { eventsVariable, overridesOfRun, unattendedVariable, type FleetEvent } from "../../events.js";
import { findProject } from "../../project.js";
import { serve } from "../grpc.js";
import type { FleetProvider } from "./provider.js";
import { providerService } from "./service.js";

const socketPath = process.env[eventsVariable];
// If the CLI goes away, the current change still has to finish.
const socket = socketPath ? connect(socketPath).on("error", () => undefined) : undefined;
const emit = (event: FleetEvent): void => void socket?.write(`${JSON.stringify(event)}\n`);

// Ctrl-C reaches the whole process group. The engine then waits for hosts in progress, so we must outlive it.
process.on("SIGINT", () => undefined);

// An engine that was killed cannot stop its plugins, and an orphan would keep its hosts' locks for ever.
const engine = process.ppid;
setInterval(() => process.ppid !== engine && process.exit(1), 1000).unref();

const context = {
  root: findProject(),
  overrides: overridesOfRun(),
  isUnattended: Boolean(process.env[unattendedVariable]),
  emit,
};

// Loaded when first called: every run waits for a second provider to start, and never calls that one.
let loading: Promise<FleetProvider> | undefined;
async function load(): Promise<FleetProvider> {
  const [{ FleetProvider }, { ConnectionPool }] = await Promise.all([
    import("./provider.js"),
    import("../../ssh/pool.js"),
  ]);
  return new FleetProvider({ ...context, connect: new ConnectionPool().connect });
}

// The engine reads the port from standard output.
console.log(`${(await serve(providerService(() => (loading ??= load())))).port}`);
