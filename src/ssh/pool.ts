import { canonical } from "../hash.js";
import { connect } from "./connect.js";
import type { Connection, Route } from "./connection.js";
import { connectionClosed } from "./failures.js";

/** One connection per route. A failure is remembered too, so that an absent host costs one time-out in a run. */
export class ConnectionPool {
  private readonly connections = new Map<string, Promise<Connection>>();
  private isClosed = false;

  /** Runs `work` with a pool of its own, which is closed afterwards. */
  static async use<Result>(work: (connect: ConnectionPool["connect"]) => Promise<Result>): Promise<Result> {
    const pool = new ConnectionPool();
    return work(pool.connect).finally(() => pool.close());
  }

  readonly connect = (route: Route, again = false): Promise<Connection> => {
    if (this.isClosed) return Promise.reject(connectionClosed());
    const key = canonical(route);
    const known = this.connections.get(key);
    if (known && !again) return known;
    const connection = known?.catch(() => connect(route)) ?? connect(route);
    this.connections.set(key, connection);
    return connection;
  };

  /** After a long wait, forgets each failure, and each connection that no longer answers. */
  async dropDead(): Promise<void> {
    const checks = [...this.connections].map(async ([key, connecting]) => {
      const connection = await connecting.catch(() => undefined);
      const options = { doing: "checking the connection", timeoutMs: 10_000 };
      if (await connection?.run(":", options).catch(() => undefined)) return;
      connection?.close();
      this.connections.delete(key);
    });
    await Promise.all(checks);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.allSettled([...this.connections.values()].map(async (connecting) => (await connecting).close()));
  }
}
