import { connect } from "node:net";
import { main } from "@pulumi/pulumi/provider/server.js";
import { eventsVariable, type FleetEvent } from "../../events.js";
import { packageVersion } from "../../package.js";
import { findProject } from "../../project.js";
import type { FleetProvider } from "./provider.js";

const socketPath = process.env[eventsVariable];
// If the CLI goes away, the current change still has to finish.
const socket = socketPath ? connect(socketPath).on("error", () => undefined) : undefined;
const emit = (event: FleetEvent): void => void socket?.write(`${JSON.stringify(event)}\n`);

// Ctrl-C reaches the whole process group. The engine then waits for hosts in progress, so we must outlive it.
process.on("SIGINT", () => undefined);

// An engine that was killed cannot stop its plugins, and an orphan would keep its hosts' locks for ever.
const engine = process.ppid;
setInterval(() => process.ppid !== engine && process.exit(1), 1000).unref();

// Loaded when first called: every run waits for a second provider to start, and never calls that one.
const root = findProject();
let loading: Promise<FleetProvider> | undefined;
const loaded = (): Promise<FleetProvider> =>
  (loading ??= import("./provider.js").then(({ FleetProvider }) => new FleetProvider(root, emit)));

const methods: Pick<FleetProvider, keyof FleetProvider> = {
  invoke: async (...args) => (await loaded()).invoke(...args),
  read: async (...args) => (await loaded()).read(...args),
  check: async (...args) => (await loaded()).check(...args),
  diff: async (...args) => (await loaded()).diff(...args),
  create: async (...args) => (await loaded()).create(...args),
  update: async (...args) => (await loaded()).update(...args),
  delete: async (...args) => (await loaded()).delete(...args),
};
await main({ version: packageVersion, ...methods }, process.argv.slice(2));
