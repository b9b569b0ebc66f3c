import { canonical } from "../hash.js";
import { connect } from "./connect.js";
import type { Connection, Route } from "./connection.js";

/** One connection per route. A failure is remembered too, so that an absent host costs one time-out in a run. */
export class ConnectionPool {
  private readonly connections = new Map<string, Promise<Connection>>();

  /** Runs `work` with a pool of its own, which is closed afterwards. */
  static async use<Result>(work: (connect: ConnectionPool["connect"]) => Promise<Result>): Promise<Result> {
    const pool = new ConnectionPool();
    return work(pool.connect).finally(() => pool.close());
  }

  readonly connect = (route: Route, again = false): Promise<Connection> => {
    const key = canonical(route);
    const known = this.connections.get(key);
    if (known && !again) return known;
    const connection = known?.catch(() => connect(route)) ?? connect(route);
    this.connections.set(key, connection);
    return connection;
  };

  async close(): Promise<void> {
    for (const settled of await Promise.allSettled(this.connections.values())) {
      if (settled.status === "fulfilled") settled.value.close();
    }
  }
}
