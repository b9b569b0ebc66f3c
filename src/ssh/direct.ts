// The fast transport: ssh2 in this process, for a host that accepts plain keys and needs no jump host.
import { connect, type Socket } from "node:net";
import ssh2, { type Algorithms, type ClientChannel, type ConnectConfig } from "ssh2";
import type { Route } from "./connection.js";
import {
  accountBarred,
  cannotConnect,
  connectionClosed,
  connectionLost,
  loginRefused,
  notAllowedNow,
  untrustedKey,
} from "./failures.js";
import { loginsFor } from "./identities.js";
import { fingerprintOf, type KnownHost } from "./known-hosts.js";
import type { Settings } from "./settings.js";
import {
  exitCode,
  HandshakeDropped,
  KEEPALIVE_SECONDS,
  LOGIN_TIMEOUTS,
  SessionRefused,
  SILENCE_SECONDS,
  type Command,
  type Transport,
} from "./transport.js";

type Ssh2Error = Error & { level?: string; code?: string | number };

// Quickest first. A server or a config that wants something else is left to the system's ssh.
const KEY_EXCHANGES = ["curve25519-sha256", "curve25519-sha256@libssh.org", "ecdh-sha2-nistp256"] as const;
const CIPHERS = ["aes128-gcm@openssh.com", "aes256-gcm@openssh.com", "aes128-ctr", "aes256-ctr"] as const;
const MACS = ["hmac-sha2-256-etm@openssh.com", "hmac-sha2-512-etm@openssh.com", "hmac-sha2-256"] as const;
const HOST_KEYS = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
] as const;

/** Undefined if ssh2 has no key or algorithm that the host accepts. The caller then tries the system's ssh. */
export async function connectDirect(route: Route, settings: Settings, host: KnownHost): Promise<Transport | undefined> {
  let keyWasAccepted = false;
  const { logins, areAll } = await loginsFor(settings, () => (keyWasAccepted = true));
  const algorithms = algorithmsFor(settings, host);
  if (logins.length === 0 || !algorithms) return undefined;

  const { hostname, port, user, connectTimeoutMs, options } = settings;
  const family = { inet: 4, inet6: 6 }[options.addressfamily ?? "any"];
  const socket = connect({ host: hostname, port, family, noDelay: true, timeout: connectTimeoutMs });
  socket.on("timeout", () => socket.destroy(new Error("timed out")));
  batchWrites(socket);
  const client = new ssh2.Client();

  // sshd counts refusals against this machine, so the system's ssh is not left to offer the same keys again.
  const refuseIfFinal = async (): Promise<undefined> => {
    if (await areAll()) throw loginRefused(route, `${user}@${hostname}: Permission denied (publickey).`);
  };

  return new Promise<Transport | undefined>((resolve, reject) => {
    let [hostAnswered, isTurnedAway] = [false, false];
    socket.once("connect", () =>
      socket.prependOnceListener("data", (text: Buffer) => (isTurnedAway = text.includes(notAllowedNow))),
    );
    const fail = (error: Ssh2Error) => {
      const isNetwork = error.level === "client-socket" || error.level === "client-timeout";
      const hungUp = error.code === "ECONNRESET" || error.code === "EPIPE" || error.level === "protocol";
      const reason = `${hostname} port ${port}: ${error.message || error.code}`;
      if (hungUp && !hostAnswered) reject(new HandshakeDropped(isTurnedAway ? notAllowedNow : reason));
      else if (hungUp && keyWasAccepted) reject(accountBarred(route, reason));
      else if (error.level === "client-authentication") resolve(refuseIfFinal());
      else if (isNetwork) reject(cannotConnect(route, reason));
      else resolve(undefined);
      socket.destroy();
    };
    const closed = () => fail(Object.assign(new Error("the server hung up"), { level: "protocol" }));
    const config: ConnectConfig = {
      sock: socket,
      username: user,
      authHandler: logins,
      algorithms,
      readyTimeout: LOGIN_TIMEOUTS * connectTimeoutMs,
      keepaliveInterval: KEEPALIVE_SECONDS * 1000,
      keepaliveCountMax: Infinity,
      hostVerifier(key: Buffer) {
        hostAnswered = true;
        socket.setTimeout(0);
        const fault = host.faultOf(key);
        if (fault) reject(untrustedKey(route, fault, host.name, fingerprintOf(key)));
        return !fault;
      },
    };
    client.on("error", fail).on("close", closed);
    client.on("ready", () => resolve(transportOver(client.off("error", fail).off("close", closed), socket)));
    client.connect(config);
  });
}

/** Batches the writes of one tick. ssh2 writes each message separately, and each write is costly for both ends. */
function batchWrites(socket: Socket): void {
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  socket.write = (...args: unknown[]): boolean => {
    if (!socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    return write(...args);
  };
}

function algorithmsFor({ options }: Settings, host: KnownHost): Algorithms | undefined {
  const allowed = <T extends string>(ours: readonly T[], theirs = "") =>
    ours.filter((name) => theirs.split(",").includes(name));
  const isKnown = (name: string) => host.keyTypes.includes(name.startsWith("rsa-") ? "ssh-rsa" : name);
  const algorithms = {
    kex: allowed(KEY_EXCHANGES, options.kexalgorithms),
    cipher: allowed(CIPHERS, options.ciphers),
    hmac: allowed(MACS, options.macs),
    // A host offers the first key type that we ask for, so the types in known_hosts go first.
    serverHostKey: allowed(HOST_KEYS, options.hostkeyalgorithms).sort((a, b) => +isKnown(b) - +isKnown(a)),
  };
  return Object.values(algorithms).every((names) => names.length > 0) ? algorithms : undefined;
}

function transportOver(client: ssh2.Client, socket: Socket): Transport {
  let loss: Error | undefined;
  const waiting = new Set<(error: Error) => void>();
  const lose = (error: Error) => {
    loss ??= error;
    for (const reject of waiting) reject(loss);
    socket.destroy();
  };
  client.on("error", (error) => lose(connectionLost(error.message)));
  client.on("end", () => lose(connectionLost("the host hung up.")));
  socket.prependListener("close", () => lose(connectionLost("the host hung up.")));
  onSilence(socket, () => lose(connectionLost(`no answer for ${SILENCE_SECONDS} seconds.`)));

  function unlessLost<T>(work: (resolve: (value: T) => void, reject: (error: Error) => void) => void): Promise<T> {
    if (loss) return Promise.reject(loss);
    let fail: (error: Error) => void;
    return new Promise<T>((resolve, reject) => {
      waiting.add((fail = reject));
      work(resolve, reject);
    }).finally(() => waiting.delete(fail));
  }

  const commandOn = (channel: ClientChannel): Command => ({
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    ended: unlessLost((resolve) => {
      channel.on("close", (code?: number | null, signal?: string) => resolve(exitCode(code ?? null, signal)));
    }),
    abandon: () => channel.unpipe().resume().close(),
  });

  return {
    start: (command) =>
      unlessLost((resolve, reject) => {
        client.exec(command, (error, channel) =>
          error ? reject(new SessionRefused(error.message)) : resolve(commandOn(channel)),
        );
      }),
    close() {
      client.end();
      socket.uncork();
      lose(connectionClosed());
    },
  };
}

// ssh2 counts only replies to its keepalives, which wait behind an upload on a slow line. This counts any byte.
function onSilence(socket: Socket, callback: () => void): void {
  let bytesRead = 0;
  let silentSeconds = 0;
  const timer = setInterval(() => {
    silentSeconds = socket.bytesRead === bytesRead ? silentSeconds + 1 : 1;
    bytesRead = socket.bytesRead;
    if (silentSeconds >= SILENCE_SECONDS) callback();
  }, 1000);
  socket.once("close", () => clearInterval(timer));
}
