import { canonical } from "../hash.js";
import { connect } from "./connect.js";
import type { Connection, Route } from "./connection.js";
import { LoginRefusedError } from "./failures.js";

/** One connection per route. A failure is remembered too, so that an absent host costs one time-out in a run. */
export class ConnectionPool {
  private readonly connections = new Map<string, Promise<Connection>>();

  /** Runs `work` with a pool of its own, which is closed afterwards. */
  static async use<Result>(work: (connect: ConnectionPool["connect"]) => Promise<Result>): Promise<Result> {
    const pool = new ConnectionPool();
    return work(pool.connect).finally(() => pool.close());
  }

  readonly connect = (route: Route): Promise<Connection> => {
    const key = canonical(route);
    const known = this.connections.get(key);
    if (known) return known;
    const connection = connect(route);
    // A refused login is not remembered: retrying is quick, and the account may be created later in the same run.
    connection.catch((error) => error instanceof LoginRefusedError && this.connections.delete(key));
    this.connections.set(key, connection);
    return connection;
  };

  async close(): Promise<void> {
    for (const settled of await Promise.allSettled(this.connections.values())) {
      if (settled.status === "fulfilled") settled.value.close();
    }
  }
}
