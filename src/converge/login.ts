// From 9.8, OpenSSH turns an address away after about three failed logins, whichever accounts they were for.
import pLimit, { type LimitFunction } from "p-limit";
import { cached } from "../cache.js";
import { sh } from "../shell.js";
import { endpointOf } from "../ssh/connect.js";
import type { Connection, Route } from "../ssh/connection.js";
import { loginRefused, LoginRefusedError } from "../ssh/failures.js";

/** A failure is remembered, unless `again` says that its cause may be gone. */
export type Connect = (route: Route, again?: boolean) => Promise<Connection>;

interface Server {
  inTurn: LimitFunction;
  /** What each account that was refused was like then. */
  refused: Map<string, string>;
}

const missing = "missing";
const serversByRun = new WeakMap<Connect, Map<string, Server>>();

/** Once a server has refused one account, `admin` is asked about the others, and about that one before another try. */
export async function logIn(connect: Connect, route: Route, admin?: Route): Promise<Connection> {
  if (!admin) return connect(route);
  const { hostname, port, user } = await endpointOf(route);
  const servers = serversByRun.get(connect) ?? new Map<string, Server>();
  serversByRun.set(connect, servers);
  const { inTurn, refused } = cached(servers, `${hostname} ${port}`, () => ({ inTurn: pLimit(1), refused: new Map() }));
  const look = (): Promise<string> => describeAccount(connect, admin, user);

  return inTurn(async () => {
    const now = refused.size > 0 ? await look() : undefined;
    if (now === missing) throw loginRefused(route, `there is no account ${user}.`);
    try {
      return await connect(route, refused.has(user) && refused.get(user) !== now);
    } catch (error) {
      if (error instanceof LoginRefusedError) refused.set(user, now ?? (await look()));
      throw error;
    }
  });
}

/** A sum of the account's keys. Empty if the admin cannot tell. */
async function describeAccount(connect: Connect, admin: Route, user: string): Promise<string> {
  const script = sh`
    id -u ${user} >/dev/null 2>&1 || { printf ${missing}; exit; }
    cd / && sudo -n -H -u ${user} /bin/sh -c 'cksum <"$HOME/.ssh/authorized_keys"'`;
  const options = { doing: "looking for the account", timeoutMs: 60_000, asRoot: true };
  return connect(admin)
    .then(async (connection) => (await connection.run(script, options)).stdout.toString())
    .catch(() => "");
}
