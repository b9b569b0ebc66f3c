// Real OpenSSH servers on loopback ports, with keys and configs in a folder of their own.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { constants, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { connect, createServer, Socket } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const user = userInfo().username;

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function closedPort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

export class SshBench {
  folder = mkdtempSync(join(tmpdir(), "ssh-test-"));
  #cleanups = [];
  #files = 0;

  constructor() {
    this.authorizedKeys = this.file("");
    this.clientKey = this.authorize(this.key());
  }

  path() {
    return join(this.folder, `f${this.#files++}`);
  }

  file(text, path = this.path()) {
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }

  /** Writes a shell script into a new folder, for PATH, and returns the folder. */
  program(name, script) {
    const folder = this.path();
    mkdirSync(folder);
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o700 });
    return folder;
  }

  /** A new key pair. The arguments go to ssh-keygen. */
  key(...args) {
    const path = this.path();
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path, ...args]);
    const fingerprint = execFileSync("ssh-keygen", ["-lf", `${path}.pub`], { encoding: "utf8" }).split(" ")[1];
    return { path, fingerprint, public: readFileSync(`${path}.pub`, "utf8").trim() };
  }

  authorize(key, options = "") {
    writeFileSync(this.authorizedKeys, `${options} ${key.public}\n`, { flag: "a" });
    return key;
  }

  /** Writes `KEY-cert.pub`. */
  certify(key, authority, ...args) {
    execFileSync("ssh-keygen", ["-q", "-s", authority.path, "-I", "test", ...args, `${key.path}.pub`]);
    return `${key.path}-cert.pub`;
  }

  /** Starts sshd with stock limits and an empty home folder. `config` lines win over the rest. */
  async sshd({ hostKeys = [this.key()], config = [], env = [], logPipe } = {}) {
    // As root, sshd will not start without the folder that it confines logins to.
    if (process.getuid() === 0 && process.platform === "linux") mkdirSync("/run/sshd", { recursive: true });
    const [port, home] = [await closedPort(), this.path()];
    mkdirSync(home);
    const lines = [
      ...config,
      ...hostKeys.map((key) => `HostKey ${key.path}`),
      `ListenAddress 127.0.0.1:${port}`,
      `AuthorizedKeysFile ${this.authorizedKeys}`,
      `SetEnv HOME=${home} ${env.join(" ")}`,
      "AuthenticationMethods publickey",
      "StrictModes no",
      "PidFile none",
    ];
    const logging = logPipe ? ["-E", logPipe] : ["-e"];
    const child = spawn("/usr/sbin/sshd", ["-D", ...logging, "-f", this.file(lines.join("\n"))]);
    this.#cleanups.push(() => child.kill());
    const output = logPipe ? spawn("head", ["-n", "1", logPipe]).stdout : child.stderr;
    const log = [];
    await new Promise((resolve, reject) => {
      child.on("error", reject).on("close", () => reject(new Error(`sshd ended: ${log.join("\n")}`)));
      createInterface(output).on("line", (line) => {
        log.push(line);
        if (line.startsWith("Server listening")) resolve();
      });
    });
    return { port, home, log, hostKey: hostKeys[0], known: `[127.0.0.1]:${port} ${hostKeys[0].public}` };
  }

  /**
   * An sshd whose log is a full pipe until `resume`. As on a busy machine, it tells each client that the login
   * succeeded, and then stalls while it still counts that login against `MaxStartups`.
   */
  async stalledSshd() {
    const logPipe = this.path();
    execFileSync("mkfifo", [logPipe]);
    const fd = openSync(logPipe, constants.O_RDWR | constants.O_NONBLOCK);
    const server = await this.sshd({ logPipe });
    try {
      for (;;) writeSync(fd, "\n");
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
    }
    const resume = () => {
      const output = new Socket({ fd, writable: false });
      this.#cleanups.push(() => output.destroy());
      createInterface(output).on("line", (line) => line && server.log.push(line));
    };
    return { ...server, resume };
  }

  /** Starts ssh-agent with these keys, and returns its socket. */
  async agent(keys, passphrase = "") {
    const socket = this.path();
    const child = spawn("ssh-agent", ["-D", "-a", socket]);
    this.#cleanups.push(() => child.kill());
    await once(child.stdout, "data");
    const askpass = join(this.program("askpass", `echo '${passphrase}'`), "askpass");
    const env = { ...process.env, SSH_AUTH_SOCK: socket, SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: "force" };
    execFileSync("ssh-add", ["-q", ...keys.map((key) => key.path)], { env });
    return socket;
  }

  /** A network in front of a port, which can hang up on the first callers, be cut, or go silent without closing. */
  async network(target, { dropFirst = 0 } = {}) {
    const sockets = [];
    const network = {
      calls: 0,
      isFrozen: false,
      cut: () => sockets.forEach((socket) => socket.destroy()),
      freeze() {
        network.isFrozen = true;
        for (const socket of sockets) socket.unpipe().pause();
      },
    };
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
      sockets.push(near.on("error", () => {}));
      if (++network.calls <= dropFirst) return void near.destroy();
      if (network.isFrozen) return;
      const far = connect({ port: target, host: "127.0.0.1", noDelay: true }).on("error", () => near.destroy());
      sockets.push(far);
      near.pipe(far).pipe(near);
    });
    this.#cleanups.push(network.cut, () => server.close());
    return Object.assign(network, { port: await listen(server) });
  }

  /** A route to the alias `box`. Nothing of the operator's own config, keys or agent is used. */
  route({ port, known = [], box = [], top = [], identity = this.clientKey.path }) {
    const lines = [
      ...top,
      "Host box",
      ...box,
      `Port ${port}`,
      `IdentityFile ${identity}`,
      "Host *",
      "HostName 127.0.0.1",
      "IdentityAgent none",
      "GlobalKnownHostsFile /dev/null",
      `UserKnownHostsFile ${this.file([known, ""].flat().join("\n"))}`,
    ];
    return { ssh: "box", sshConfig: this.file(lines.join("\n")) };
  }

  /** The config of a jump host, for `top`. */
  hop(alias, { port }) {
    return [`Host ${alias}`, `Port ${port}`, `IdentityFile ${this.clientKey.path}`];
  }

  stop() {
    for (const cleanup of this.#cleanups) cleanup();
    rmSync(this.folder, { recursive: true, force: true });
  }
}
