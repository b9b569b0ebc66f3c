// Runs a command on the operator's own terminal, with the same strict host key checks as any script.
import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { FleetError } from "../errors.js";
import type { Route } from "./connection.js";
import { LOCAL } from "./destination.js";
import { sshArguments } from "./failures.js";
import { loginEnvironment } from "./local.js";
import { settingsOf } from "./settings.js";
import { configFor, keyOptions, ON_EVERY_HOP, strictProxy } from "./system.js";
import { exitCode, ignore } from "./transport.js";

/** A port on this machine's loopback that leads to one on the host's. */
export interface Forward {
  local: number;
  remote: number;
}

/** Runs a line of sh on our standard streams, and returns its exit code. */
export async function runAttached(route: Route, line: string, forwards: Forward[]): Promise<number> {
  if (route.ssh === LOCAL) return runHere(line, forwards);
  const settings = await settingsOf(route);
  const onEveryHop = ["LogLevel=ERROR", ...ON_EVERY_HOP, ...keyOptions(route, settings)];
  const options = [
    ...["ClearAllForwardings=no", "ExitOnForwardFailure=yes", "RemoteCommand=none"],
    // The account runs a model's commands, so neither the operator's ssh-agent nor X11 is forwarded to it.
    ...["ForwardAgent=no", "ForwardX11=no"],
    // A shared connection would keep the ports open after the command.
    "ControlPath=none",
    ...strictProxy(settings, onEveryHop),
  ];
  const folder = mkdtempSync(join(tmpdir(), "hermes-fleet-ssh-"));
  try {
    const sshConfig = join(folder, "config");
    writeFileSync(sshConfig, configFor(route, onEveryHop));
    return await attach("ssh", [
      process.stdin.isTTY && process.stdout.isTTY ? "-t" : "-T",
      ...options.flatMap((option) => ["-o", option]),
      ...forwards.flatMap(({ local, remote }) => ["-L", `localhost:${local}:localhost:${remote}`]),
      ...sshArguments({ ...route, sshConfig }),
      forAnyShell(line),
    ]);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The login shell may be fish or csh, which quote differently. All of them leave octal escapes for printf alone. */
export function forAnyShell(line: string): string {
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, "0")}`;
  const escaped = line.replace(/[^\w /.]+/g, (text) => [...Buffer.from(text)].map(octal).join(""));
  return `exec /bin/sh -c 'eval "$(printf "$0")"' '${escaped}'`;
}

function runHere(line: string, forwards: Forward[]): Promise<number> {
  const moved = forwards.find(({ local, remote }) => local !== remote);
  if (moved) {
    throw new FleetError("This host is this machine, so no port is forwarded.", `use port ${moved.remote} itself.`);
  }
  const { PATH, TERM } = process.env;
  return attach("/bin/sh", ["-c", line], { cwd: homedir(), env: { ...loginEnvironment(), PATH, TERM } });
}

async function attach(program: string, args: string[], options?: SpawnOptions): Promise<number> {
  const child = spawn(program, args, { ...options, stdio: "inherit" });
  const terminate = (): void => void child.kill();
  // Ctrl-C reaches the child too, so this process ignores it and lets the child decide.
  process.on("SIGINT", ignore).on("SIGTERM", terminate);
  try {
    await once(child, "exit");
    return exitCode(child.exitCode, child.signalCode);
  } finally {
    process.off("SIGINT", ignore).off("SIGTERM", terminate);
  }
}
