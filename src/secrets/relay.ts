// The engine's processes ask the CLI to run each secret's command, so a password manager prompts once per `up`.
import { connect, createServer, type Server } from "node:net";
import { json } from "node:stream/consumers";

/** A failure is the end of a sentence that starts with `describeSource`, such as "is not set". */
export type Reading = { value: string } | { failure: string };

export type Command = string | string[];

/** The variable with the path of the CLI's socket, which is in a folder that only the operator can enter. */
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
