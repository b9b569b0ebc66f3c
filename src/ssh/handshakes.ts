// Keeps logins within `MaxStartups`: stock sshd starts to drop handshakes when ten are in progress.
import pLimit, { type LimitFunction } from "p-limit";
import { cached } from "../cache.js";
import type { ScriptConnection } from "./scripts.js";
import type { Settings } from "./settings.js";

const HANDSHAKES_PER_SERVER = 8;

type LogIn = () => Promise<ScriptConnection>;

/** sshd goes on counting a login after it has told the client that it succeeded, for longer on a busy machine. */
class Server {
  private readonly limit = pLimit(HANDSHAKES_PER_SERVER);
  /** For each free place, the connection that had it last. Weak, so that a large fleet's closed ones are freed. */
  private readonly places = new Array<WeakRef<ScriptConnection> | undefined>(HANDSHAKES_PER_SERVER);

  inTurn(logIn: LogIn): Promise<ScriptConnection> {
    return this.limit(async () => {
      let connection: ScriptConnection | undefined;
      try {
        await this.places.shift()?.deref()?.loginFinished();
        return (connection = await logIn());
      } finally {
        this.places.push(connection && new WeakRef(connection));
      }
    });
  }
}

const servers = new Map<string, Server>();
const hops = new Map<string, LimitFunction>();

/** Hosts behind one jump host also share its limit. It has finished with a login by the time it carries the next. */
export function withinHandshakeLimits({ hostname, port, options }: Settings, logIn: LogIn): Promise<ScriptConnection> {
  const server = cached(
    servers,
    `${options.proxyjump ?? options.proxycommand} ${hostname} ${port}`,
    () => new Server(),
  );
  const hop = options.proxyjump?.split(",")[0] ?? options.proxycommand;
  return server.inTurn(hop ? () => cached(hops, hop, () => pLimit(HANDSHAKES_PER_SERVER))(logIn) : logIn);
}
