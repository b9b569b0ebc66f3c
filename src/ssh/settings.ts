// Only ssh can say what an ssh config means, so `ssh -G` is asked, once per route.
import { spawn } from "node:child_process";
import { userInfo } from "node:os";
import { createInterface } from "node:readline";
import { FleetError } from "../errors.js";
import { sh } from "../shell.js";
import type { Route } from "./connection.js";
import { destinationProblem } from "./destination.js";
import { sshArguments, sshFailed } from "./failures.js";
import { ignore } from "./transport.js";

export const DEFAULT_CONNECT_SECONDS = 10;

export interface Settings {
  hostname: string;
  port: number;
  user: string;
  connectTimeoutMs: number;
  identityFiles: string[];
  /** Every option, by its name in lower case. Those set to `none` are left out, except `identityagent`. */
  options: Partial<Record<string, string>>;
}

interface Lookup {
  route: Route;
  resolve: (settings: Settings) => void;
  reject: (error: Error) => void;
}

const ANSWER_WITHIN_MS = 30_000;
const answers = new Map<string, Promise<Settings>>();
const waiting: Lookup[] = [];

export async function settingsOf(route: Route): Promise<Settings> {
  const problem = destinationProblem(route.ssh);
  if (problem) {
    throw new FleetError(
      `Cannot use ${JSON.stringify(route.ssh)}: ${problem}.`,
      "write an alias, host, user@host or ssh://user@host:port, and put options in the ssh config.",
    );
  }
  const key = JSON.stringify(sshArguments(route));
  const answer = answers.get(key) ?? new Promise<Settings>((resolve, reject) => enqueue({ route, resolve, reject }));
  answers.set(key, answer);
  answer.catch(() => answers.delete(key));
  return answer;
}

// A large Node process forks slowly and a shell quickly, so the lookups of one tick share a shell.
function enqueue(lookup: Lookup): void {
  if (waiting.push(lookup) === 1) setImmediate(() => runLookups(waiting.splice(0)));
}

function runLookups(lookups: Lookup[]): void {
  const shell = spawn("/bin/sh", { stdio: ["pipe", "pipe", "ignore"], detached: true });
  const commands = lookups.map(
    ({ route }) => sh`ssh -G -T ${sshArguments(route)} </dev/null 2>&1; printf '\\n#exit %s\\n' $?\n`,
  );
  shell.on("error", (error) => lookups.splice(0).forEach(({ reject }) => reject(error)));
  shell.stdin.on("error", ignore).end(commands.join(""));

  const deadline = setTimeout(() => {
    const [stuck, ...rest] = lookups.splice(0);
    stuck?.reject(sshFailed(stuck.route, "reading the ssh config did not end. A `Match exec` command may be stuck."));
    rest.forEach(enqueue);
    if (shell.pid && shell.exitCode === null && !shell.signalCode) process.kill(-shell.pid, "SIGKILL");
  }, ANSWER_WITHIN_MS);

  const lines: string[] = [];
  createInterface(shell.stdout).on("line", (line) => {
    if (!line.startsWith("#exit ")) return void lines.push(line);
    const lookup = lookups.shift();
    const output = lines.splice(0);
    if (line === "#exit 0") lookup?.resolve(parse(output));
    else lookup?.reject(sshFailed(lookup.route, output.join("\n").trim()));
    if (lookups.length > 0) deadline.refresh();
    else clearTimeout(deadline);
  });
}

function parse(lines: string[]): Settings {
  const options: Settings["options"] = {};
  const identityFiles: string[] = [];
  for (const line of lines) {
    const space = line.indexOf(" ");
    const [name, value] = [line.slice(0, space), line.slice(space + 1)];
    if (name === "identityfile") identityFiles.push(value);
    else if (value !== "none" || name === "identityagent") options[name] = value;
  }
  return {
    hostname: options.hostname ?? "",
    port: Number(options.port),
    user: options.user ?? "",
    connectTimeoutMs: 1000 * (Number(options.connecttimeout) || DEFAULT_CONNECT_SECONDS),
    identityFiles,
    options,
  };
}

let operator: { homedir: string; username: string } | undefined;

/** Expands the `~`, `%h` and `${NAME}` that `ssh -G` leaves in paths. Like ssh, it ignores `$HOME`. */
export function expandPath(path: string, { hostname, port, user, options }: Settings): string {
  const { homedir, username } = (operator ??= userInfo());
  const tokens: Settings["options"] = {
    "~": homedir,
    "%%": "%",
    "%d": homedir,
    "%h": hostname,
    "%n": options.host,
    "%p": String(port),
    "%r": user,
    "%u": username,
  };
  return path.replace(
    /^~(?=\/)|%.|\$\{(\w+)\}/g,
    (token, variable?: string) => (variable ? process.env[variable] : tokens[token]) ?? token,
  );
}
