import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

/** @typedef {{ code: number | null, stdout: string, stderr: string }} Result `code` is null after a signal. */

/** The lab's own tools get nothing from the caller's environment, which tests fill with secrets and stand-ins. */
export const toolEnv = { PATH: "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" };

/**
 * Runs a program to its end, whatever its exit code.
 * @returns {Promise<Result>}
 */
export async function run(program, args, { input = "", env = {} } = {}) {
  const child = spawn(program, args, { env: { ...toolEnv, ...env } });
  // A program may end without reading, as ssh does when the host is off. Its exit code tells the story.
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

/**
 * The output of a command that has to succeed.
 * @param {Promise<Result>} command
 */
export async function output(command) {
  const { code, stdout, stderr } = await command;
  if (code !== 0) throw new Error(`A lab command exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}
