import { connect } from "node:net";
import { main } from "@pulumi/pulumi/provider/server.js";
import { eventsVariable, type FleetEvent } from "../events.js";
import { findProject } from "../project.js";
import { FleetProvider } from "./provider.js";

const socketPath = process.env[eventsVariable];
// If the CLI goes away, the change in hand still has to finish.
const socket = socketPath ? connect(socketPath).on("error", () => undefined) : undefined;
const emit = (event: FleetEvent): void => void socket?.write(`${JSON.stringify(event)}\n`);

// Ctrl-C reaches the whole process group. The engine then waits for the hosts in hand, so we must outlive it.
process.on("SIGINT", () => undefined);

// An engine that was killed cannot stop its plugins, and an orphan would hold its hosts' locks for ever.
const engine = process.ppid;
setInterval(() => process.ppid !== engine && process.exit(1), 1000).unref();

await main(new FleetProvider(findProject(), emit), process.argv.slice(2));
