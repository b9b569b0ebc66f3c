import { spawn } from "node:child_process";
import { homedir, userInfo } from "node:os";
import { connectionClosed } from "./failures.js";
import { commandOf, type Command, type Transport } from "./transport.js";

/** This machine, as a login would find it. The operator's environment holds secrets, so it is not passed on. */
export function connectLocal(): Transport {
  const { username, shell } = userInfo();
  const { LANG, TMPDIR, XDG_RUNTIME_DIR } = process.env;
  const env = {
    HOME: homedir(),
    USER: username,
    LOGNAME: username,
    SHELL: shell ?? "/bin/sh",
    PATH: "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
    LANG,
    TMPDIR,
    XDG_RUNTIME_DIR,
  };
  const running = new Set<Command>();
  let isClosed = false;
  return {
    start(line) {
      if (isClosed) return Promise.reject(connectionClosed());
      // Detached, it has no terminal to prompt on, and leads a process group as it would under sshd.
      const command = commandOf(spawn("/bin/sh", ["-c", line], { cwd: env.HOME, env, detached: true }));
      running.add(command);
      return Promise.resolve({ ...command, ended: command.ended.finally(() => running.delete(command)) });
    },
    close() {
      isClosed = true;
      for (const command of running) command.abandon();
    },
  };
}
