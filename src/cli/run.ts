import { tally } from "../text.js";
import { FleetError } from "../errors.js";
import { printable } from "../report/changes.js";
import type { Monitored } from "../report/monitoring.js";
import type { Run } from "../report/prometheus.js";
import type { Sheet } from "../report/sheet.js";

export const formats = ["text", "json", "markdown", "junit", "html"] as const;
type Format = (typeof formats)[number] | "prometheus";

export interface Options {
  host?: string[];
  stack?: string[];
  json?: boolean;
  format?: Format;
  notify?: string;
  notifyOnChange?: string;
  parallel: number;
}

/** What a command found, once for people and once for programs. */
export interface Report {
  exitCode: number;
  text: string;
  json: object;
  /** For the commands that take `--format`. */
  sheet?: Sheet;
  /** For `status`, `drift` and `audit`. */
  monitored?: Monitored;
}

/** The usual report: one block for each host, then a count of their statuses. */
export function hostsReport<T extends { status: string }>(
  hosts: T[],
  describe: (host: T) => string,
  exitCode: number,
): Report {
  return {
    exitCode,
    text: [...hosts.map(describe), tally(hosts.map(({ status }) => status))].join("\n"),
    json: { hosts },
  };
}

export type Load = () => Promise<{ run(options: never, args: string[]): Report | Promise<Report> }>;

/** Raised when a field of the JSON output changes its meaning or goes. New fields do not raise it. */
const jsonVersion = 1;

export async function runCommand(command: string, load: Load, options: Options, args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  const format = options.json ? "json" : (options.format ?? "text");
  let report: Report;
  let failed = false;
  try {
    report = await (await load()).run(options as never, args);
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    report = reportOfFailure(command, error);
    failed = true;
    console.error(printable(error.message));
  }

  const run = { command, selection: selectionOf(options), exitCode: report.exitCode };
  // `printable` is safe for JSON too: it replaces a control character with the equivalent JSON escape.
  const output = printable(await inFormat(format, run, report));
  if (output && !(failed && format === "text")) console.log(output);
  process.exitCode = report.exitCode;
  if (options.notify) {
    const { notify } = await import("../report/notify.js");
    const notice = { ...run, report: `${output}\n`, problems: report.monitored?.problems };
    for (const fault of notify(options.notify, notice, options.notifyOnChange)) console.error(printable(fault));
  }
}

function selectionOf({ host = [], stack = [] }: Options): string {
  return [...host.map((name) => `--host ${name}`), ...stack.map((name) => `--stack ${name}`)].sort().join(" ");
}

function reportOfFailure(command: string, error: FleetError): Report {
  const { message } = error;
  const title = `hermes-fleet ${command}`;
  return {
    exitCode: 1,
    text: message,
    json: { error: { ...error, message } },
    sheet: { title, summary: "could not run", columns: [], rows: [], notes: [], problem: message },
  };
}

async function inFormat(format: Format, run: Run, { text, json, sheet, monitored }: Report): Promise<string> {
  if (format === "json") return JSON.stringify({ version: jsonVersion, command: run.command, ...json }, null, 2);
  if (format === "prometheus") return (await import("../report/prometheus.js")).prometheusOf(run, monitored?.samples);
  if (format === "text" || !sheet) return text;
  if (format === "markdown") return (await import("../report/markdown.js")).markdownOf(sheet);
  if (format === "junit") return (await import("../report/junit.js")).junitOf(sheet);
  return (await import("../report/html.js")).htmlOf(sheet);
}
