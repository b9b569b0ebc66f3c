import { isUtf8 } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { cached } from "../cache.js";
import { projectPath } from "../project.js";
import { looksSecret, Redactor } from "./redact.js";
import { describeSource, type SecretSource } from "./reference.js";
import { askCli, type Command, type Reading } from "./relay.js";

export type Resolution = { value: string } | { missing: string };

const COMMAND_DEADLINE_S = 60;
const MOST_OUTPUT_BYTES = 1024 * 1024;
const fewAtOnce = pLimit(4);
// Cached for the process, failures included, so a password manager is asked once however many hosts share a secret.
const readings = { file: new Map<string, Promise<Reading>>(), command: new Map<string, Promise<Reading>>() };

export class SecretResolver {
  // A `#` field is hidden at run time too, so printing a resolver shows no secret.
  readonly #pulumiValues: Map<string, string>;

  constructor(
    private readonly root: string,
    pulumiValues: Record<string, string> = {},
  ) {
    this.#pulumiValues = new Map(Object.entries(pulumiValues));
  }

  async resolve(source: SecretSource): Promise<Resolution> {
    const reading = await this.read(source);
    if ("value" in reading && reading.value.trim() !== "") return { value: reading.value };
    const blank = "value" in reading && reading.value !== "";
    const empty = blank ? "gives only whitespace" : "command" in source ? "printed nothing" : "is empty";
    return { missing: `${describeSource(source)} ${"failure" in reading ? reading.failure : empty}` };
  }

  private read(source: SecretSource): Reading | Promise<Reading> {
    if ("env" in source) return ifSet(process.env[source.env]);
    if ("pulumi" in source) return ifSet(this.#pulumiValues.get(source.pulumi));
    return readOnce(this.root, source);
  }
}

export function readOnce(root: string, source: { file: string } | { command: Command }): Promise<Reading> {
  const read = (): Promise<Reading> =>
    "file" in source ? load(projectPath(root, source.file)) : (askCli(source.command) ?? run(source.command, root));
  return cached(readings["file" in source ? "file" : "command"], JSON.stringify([root, source]), () => fewAtOnce(read));
}

/** For a command that has waited for its operator, who may have edited one. */
export function forgetSecretFiles(): void {
  readings.file.clear();
}

function ifSet(value: unknown): Reading {
  return typeof value === "string" ? { value } : { failure: "is not set" };
}

function asText(bytes: Buffer): Reading {
  if (!isUtf8(bytes)) return { failure: "does not give UTF-8 text" };
  return { value: new TextDecoder().decode(bytes).replace(/\r?\n$/, "") };
}

function load(path: string): Promise<Reading> {
  return readFile(path).then(asText, ({ code }: NodeJS.ErrnoException) => ({
    failure: code === "ENOENT" ? "does not exist" : `cannot be read (${code})`,
  }));
}

/** The command stays in our session, where a password manager can ask on the terminal and Ctrl-C reaches it. */
function run(command: Command, cwd: string): Promise<Reading> {
  const [program = "", ...args] = typeof command === "string" ? ["/bin/sh", "-c", command] : command;
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
    const deadline = setTimeout(() => stop(`did not finish in ${COMMAND_DEADLINE_S} s`), COMMAND_DEADLINE_S * 1000);
    let [output, errors] = [Buffer.alloc(0), ""];

    function stop(failure: string): void {
      clearTimeout(deadline);
      if (child.pid) child.kill("SIGKILL");
      child.stdout.destroy();
      child.stderr.destroy();
      resolve({ failure });
    }

    child.stdout.on("data", (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]);
      if (output.length > MOST_OUTPUT_BYTES) stop("printed more than 1 MB");
    });
    child.on("error", ({ code }: NodeJS.ErrnoException) => stop(`could not be started (${code})`));
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      if (errors.length < MOST_OUTPUT_BYTES) errors += chunk;
    });
    // A daemon that the command starts, such as gpg-agent, may never close standard error, so only stdout is awaited.
    const drained = once(child.stdout, "close");
    child.on("exit", (status, signal) => {
      void drained.then(async () => {
        clearTimeout(deadline);
        if (status !== 0) await Promise.race([finished(child.stderr).catch(() => undefined), sleep(200)]);
        child.stderr.destroy();
        const ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
        resolve(status === 0 ? asText(output) : { failure: ending + stderrSummary(errors, output) });
      });
    });
  });
}

/** The end of a failed command's stderr, redacted, since it may quote the command's output or a secret variable. */
function stderrSummary(errors: string, output: Buffer): string {
  const redactor = new Redactor();
  for (const line of [output.toString(), ...output.toString().split("\n")]) redactor.add(line.trim());
  for (const [name, value = ""] of Object.entries(process.env)) if (looksSecret(name)) redactor.add(value);
  const redacted = redactor.text(errors).split("\n");
  const lines = redacted.map((line) => line.trim()).filter(Boolean);
  return lines.length > 0 ? `: ${lines.slice(-3).join(" ").slice(0, 500)}` : "";
}
