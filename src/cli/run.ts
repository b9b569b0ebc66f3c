import { FleetError } from "../errors.js";
import { printable } from "../report/changes.js";

export interface Options {
  host?: string[];
  stack?: string[];
  json?: boolean;
  parallel: number;
}

/** What a command found, once for people and once for programs. */
export interface Report {
  exitCode: number;
  text: string;
  json: object;
}

export type Load = () => Promise<{ run(options: never, args: string[]): Report | Promise<Report> }>;

/** Raised when a field of the JSON output changes its meaning or goes. New fields do not raise it. */
const jsonVersion = 1;

export async function runCommand(command: string, load: Load, options: Options, args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  const printJson = (fields: object): void =>
    console.log(JSON.stringify({ version: jsonVersion, command, ...fields }, null, 2));
  try {
    const report = await (await load()).run(options as never, args);
    if (options.json) printJson(report.json);
    else if (report.text) console.log(printable(report.text));
    process.exitCode = report.exitCode;
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    if (options.json) printJson({ error: { ...error, message: error.message } });
    console.error(printable(error.message));
    process.exitCode = 1;
  }
}
