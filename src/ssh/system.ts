// The transport that uses the system's ssh: one ControlMaster process, and a short-lived client of it per command.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { createInterface } from "node:readline";
import { quote } from "../shell.js";
import type { Route } from "./connection.js";
import { cannotConnect, connectionClosed, connectionLost, sshArguments } from "./failures.js";
import { filesIn } from "./known-hosts.js";
import { DEFAULT_CONNECT_SECONDS, type Settings } from "./settings.js";
import { failureIn, messagesIn } from "./system-log.js";
import {
  commandOf,
  ignore,
  KEEPALIVE_SECONDS,
  LOGIN_TIMEOUTS,
  SessionRefused,
  SILENCE_SECONDS,
  type Command,
  type Transport,
} from "./transport.js";

export const ON_EVERY_HOP = [
  "BatchMode=yes",
  "StrictHostKeyChecking=yes",
  "NoHostAuthenticationForLocalhost=no",
  "UpdateHostKeys=no",
  "ControlMaster=no",
  "ControlPersist=no",
  "ClearAllForwardings=yes",
  "FingerprintHash=sha256",
  // Only at this level does ssh give the fingerprint of a key that it does not know.
  "LogLevel=DEBUG1",
];

const MASTER = [
  "ControlMaster=yes",
  "PermitLocalCommand=yes",
  "LocalCommand=echo ready",
  `ServerAliveInterval=${KEEPALIVE_SECONDS}`,
  `ServerAliveCountMax=${SILENCE_SECONDS / KEEPALIVE_SECONDS - 1}`,
];

// However the controller ends, this script's standard input closes. It then kills ssh and its hops, and cleans up.
const SUPERVISOR = `folder=$1; shift
{ "$@"; echo ended; } </dev/null &
exec >/dev/null 2>&1
read -r _
trap '' TERM
kill -s TERM 0
rm -rf "$folder"`;

const SSH_FAILED = 255;
const LOG_CHARACTERS = 65_536;

export async function connectSystem(route: Route, settings: Settings): Promise<Transport> {
  const onEveryHop = [...ON_EVERY_HOP, ...keyOptions(route, settings)];
  const config = configFor(route, onEveryHop);
  // A socket's path is limited to about 100 bytes, which $TMPDIR can use up.
  const folder = mkdtempSync("/tmp/hermes-fleet-ssh-");
  const [sshConfig, socket] = [`${folder}/config`, `${folder}/socket`];
  writeFileSync(sshConfig, config);

  const options = [...MASTER, ...strictProxy(settings, onEveryHop)].flatMap((option) => ["-o", option]);
  const ssh = ["ssh", "-N", "-T", "-S", socket, ...options, ...sshArguments({ ...route, sshConfig })];
  const master = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", folder, ...ssh], { detached: true });
  let log = "";
  master.stderr.setEncoding("utf8").on("data", (text: string) => (log = (log + text).slice(-LOG_CHARACTERS)));

  const outcome = await login(master, LOGIN_TIMEOUTS * settings.connectTimeoutMs);
  if (outcome === "ended") throw failureIn(log, route);
  if (outcome === "late") throw cannotConnect(route, `the login timed out. ${messagesIn(log)}`.trim());
  log = "";
  return transportThrough(master, socket, () => messagesIn(log));
}

export function keyOptions({ knownHosts, keyLog }: Route, settings: Settings): string[] {
  const word = (text: string): string => `"${text.replace(/["\\]/g, "\\$&")}"`;
  const { globalknownhostsfile, knownhostscommand } = settings.options;
  const options: string[] = [];
  // Setting a list of files replaces it on every hop. We set the global list, since the user's often differs by hop.
  if (knownHosts) {
    const files = [knownHosts, ...filesIn(globalknownhostsfile, settings)];
    options.push(`GlobalKnownHostsFile=${files.map(word).join(" ")}`);
  }
  // This command is the only place where ssh shows a key that it goes on to refuse.
  if (keyLog && !knownhostscommand) {
    options.push(`KnownHostsCommand=/bin/sh -c 'echo "$*" >>"$0"' ${word(keyLog.replaceAll("%", "%%"))} %I %H %t %K`);
  }
  return options;
}

/** Jump hosts inherit `-F` but not `-o`, so our options go first in a generated config, where the first value wins. */
export function configFor({ sshConfig }: Route, onEveryHop: string[]): string {
  // The user's config is copied in, because `Include` is stricter than `-F` about who may write to the file.
  const theirs = sshConfig
    ? readFileSync(sshConfig, "utf8")
    : `Include "${userInfo().homedir}/.ssh/config" /etc/ssh/ssh_config`;
  return [...onEveryHop, theirs, "Host *", `ConnectTimeout ${DEFAULT_CONNECT_SECONDS}`, ""].join("\n");
}

/** `ProxyCommand ssh -W %h:%p gate` is a hop too, but does not read our config, so it is given our options. */
export function strictProxy({ options }: Settings, onEveryHop: string[]): string[] {
  const [, program, rest] = /^((?:exec\s+)?(?:\S*\/)?ssh)\s(.*)$/.exec(options.proxycommand ?? "") ?? [];
  const ours = onEveryHop.map((option) => `-o ${quote(option).replaceAll("%", "%%")}`);
  return program ? [`ProxyCommand=${program} ${ours.join(" ")} ${rest}`] : [];
}

function login(master: ChildProcessWithoutNullStreams, timeoutMs: number): Promise<"ready" | "ended" | "late"> {
  let deadline: NodeJS.Timeout;
  return new Promise<"ready" | "ended" | "late">((resolve, reject) => {
    deadline = setTimeout(() => {
      resolve("late");
      commandOf(master).abandon();
    }, timeoutMs);
    master.on("error", reject).on("close", () => resolve("ended"));
    createInterface(master.stdout).on("line", (line) => {
      if (line.endsWith("ready")) resolve("ready");
      if (line.endsWith("ended")) master.stdin.destroy();
    });
  }).finally(() => clearTimeout(deadline));
}

function transportThrough(master: ChildProcessWithoutNullStreams, socket: string, logTail: () => string): Transport {
  // Without its master, a client would log in by itself. The proxy command makes it fail instead.
  const client = ["-F", "/dev/null", "-T", "-S", socket, "-o", "ProxyCommand=false", "host"];

  let isClosed = false;

  function start(line: string): Command {
    const child = spawn("ssh", [...client, line], { detached: true });
    const command = commandOf(child);
    let wasRefused = false;
    child.stderr.once("data", (text: Buffer) => (wasRefused = text.includes("Session open refused by peer")));
    return {
      ...command,
      ended: command.ended.then((code) => {
        if (code === SSH_FAILED && wasRefused) throw new SessionRefused("session open refused");
        return code;
      }),
      abandon() {
        child.kill();
        command.abandon();
      },
    };
  }

  // ssh exits 255 for a lost host, a killed command and `exit 255` alike. A second command shows if the host is lost.
  async function confirmHostAnswers(): Promise<void> {
    const probe = start("exit 0");
    probe.stdin.on("error", ignore).end();
    probe.stdout.resume();
    const code = await probe.ended.catch(ignore);
    if (code === SSH_FAILED) throw connectionLost(logTail() || "ssh ended.");
  }

  return {
    start(line) {
      const command = start(line);
      const ended = command.ended.then(async (code) => {
        if (code === SSH_FAILED && isClosed) throw connectionClosed();
        if (code === SSH_FAILED) await confirmHostAnswers();
        return code;
      });
      return Promise.resolve({ ...command, ended });
    },
    close() {
      isClosed = true;
      commandOf(master).abandon();
    },
  };
}
