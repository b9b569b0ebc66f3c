import { once } from "node:events";
import { hostScript, routeTo, type Host } from "../converge/index.js";
import { DeadlineError, messageOf, UnreachableError } from "../errors.js";

/** How one command went on one host. Its text is redacted. */
export interface Outcome {
  status: "ok" | "failed" | "timed out" | "interrupted" | "away" | "unreachable" | "not run";
  exitCode?: number;
  stdout: string;
  stderr: string;
  problem?: string;
}

const keptBytes = 1024 * 1024;

/** Runs a line of sh as the agent, with no input. The host ends it at the deadline, on `signal`, or if we go away. */
export async function runLine(host: Host, line: string, timeoutMs: number, signal?: AbortSignal): Promise<Outcome> {
  const { target, controller } = host;
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    // Not through `Host`, whose prelude would give the command our umask and our functions.
    const connection = await controller.connect(routeTo(target, controller.root));
    const session = await connection.open(hostScript("host/exec", { line }), { doing: "the command", timeoutMs });
    const stop = (): void => void session.stdin.end();
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    session.stdout.on("data", (chunk: Buffer) => {
      if (bytes <= keptBytes) chunks.push(chunk);
      bytes += chunk.length;
    });
    const [{ code, stderr }] = await Promise.all([session.finished, once(session.stdout, "close")]);
    const output = { stdout: shown(Buffer.concat(chunks), host), stderr: shown(Buffer.from(stderr), host) };
    if (code !== 0 && signal?.aborted) return { status: "interrupted", ...output };
    return { status: code === 0 ? "ok" : "failed", exitCode: code, ...output };
  } catch (error) {
    const status =
      error instanceof DeadlineError ? "timed out" : error instanceof UnreachableError ? "unreachable" : "not run";
    return { status, stdout: "", stderr: "", problem: messageOf(host.redacted(error)) };
  }
}

/** Long output is cut at the end of a line, because half a secret would not be recognised. */
function shown(output: Buffer, { redactor }: Host): string {
  if (output.length <= keptBytes) return redactor.text(output.toString());
  const whole = output.toString("utf8", 0, output.lastIndexOf("\n", keptBytes) + 1);
  return `${redactor.text(whole)}[cut: only the first 1 MB is shown]\n`;
}
