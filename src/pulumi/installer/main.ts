import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { eventsVariable, overridesOfRun, type FleetEvent } from "../../events.js";
import { findProject } from "../../project.js";
import { changeLines, printable } from "../../report/changes.js";
import { ConnectionPool } from "../../ssh/pool.js";
import { carryOut } from "./command.js";
import type { Job } from "./job.js";

// Ctrl-C reaches the whole process group, and the engine then waits for the running script.
process.on("SIGINT", () => undefined);

const socketPath = process.env[eventsVariable];
const socket = socketPath ? connect(socketPath).on("error", () => undefined) : undefined;
const emit = (event: FleetEvent): void => void socket?.write(`${JSON.stringify(event)}\n`);

const job = (await json(process.stdin)) as Job;
const pool = new ConnectionPool();
const controller = {
  root: findProject(),
  connect: pool.connect,
  pulumiSecrets: job.secrets,
  overrides: overridesOfRun(),
  progress: (doing: string) => emit({ type: "progress", host: job.host.name, doing }),
};
const verb = process.argv.at(-1)!;
const earlier = (verb !== "create" && process.env.PULUMI_COMMAND_STDOUT?.trim()) || undefined;
const { result, token, fails } = await carryOut(verb, job, controller, earlier);

if (result) {
  emit({ type: "installer", ...result });
  const lines = [...result.changes.flatMap(changeLines), ...result.notes, ...(result.problem ? [result.problem] : [])];
  for (const line of lines) console.error(printable(`${result.host}: ${line}`));
}
if (token) console.log(token);
process.exitCode = fails ? 1 : 0;
socket?.end();
await pool.close();
