import { spawn } from "node:child_process";
import { homedir, userInfo } from "node:os";
import { connectionClosed } from "./failures.js";
import { commandOf, type Command, type Transport } from "./transport.js";

/** The variables that a login would have, except `PATH`. The operator's others may contain the fleet's secrets. */
export function loginEnvironment(): NodeJS.ProcessEnv {
  const { username, shell } = userInfo();
  const { LANG, TMPDIR, XDG_RUNTIME_DIR } = process.env;
  const account = { HOME: homedir(), USER: username, LOGNAME: username, SHELL: shell ?? "/bin/sh" };
  return { ...account, LANG, TMPDIR, XDG_RUNTIME_DIR };
}

export function connectLocal(): Transport {
  const env = { ...loginEnvironment(), PATH: "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" };
  const running = new Set<Command>();
  let isClosed = false;
  return {
    start(line) {
      if (isClosed) return Promise.reject(connectionClosed());
      // A detached shell has no terminal to prompt on, and leads a process group as it would under sshd.
      const command = commandOf(spawn("/bin/sh", ["-c", line], { cwd: homedir(), env, detached: true }));
      running.add(command);
      return Promise.resolve({ ...command, ended: command.ended.finally(() => running.delete(command)) });
    },
    close() {
      isClosed = true;
      for (const command of running) command.abandon();
    },
  };
}
