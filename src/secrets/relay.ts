// The CLI runs each secret's command, and the engine's processes ask it, so one `up` is one prompt of a password manager.
import { connect, createServer, type Server } from "node:net";
import { json } from "node:stream/consumers";

/** A failure is worded to follow the source's description. */
export type Reading = { value: string } | { failure: string };

export type Command = string | string[];

/** Names the CLI's socket, which is in a folder that only the operator can enter. */
export const relayVariable = "HERMES_FLEET_SECRETS";

export function relayServer(read: (command: Command) => Promise<Reading>): Server {
  return createServer({ allowHalfOpen: true }, (client) => {
    const chunks: Buffer[] = [];
    client.on("error", () => undefined).on("data", (chunk: Buffer) => chunks.push(chunk));
    client.on("end", () => {
      const answer = async (): Promise<Reading> => read(JSON.parse(Buffer.concat(chunks).toString()) as Command);
      answer().then(
        (reading) => client.end(JSON.stringify(reading)),
        () => client.destroy(),
      );
    });
  });
}

/** Undefined under plain `pulumi`, where there is no CLI to ask. */
export function askCli(command: Command): Promise<Reading> | undefined {
  const socket = process.env[relayVariable];
  if (!socket) return undefined;
  const answer = json(connect(socket).end(JSON.stringify(command))) as Promise<Reading>;
  return answer.catch(() => ({ failure: "was not run, because hermes-fleet has ended" }));
}
