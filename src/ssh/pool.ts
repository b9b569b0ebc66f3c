import { canonical } from "../hash.js";
import { connect } from "./connect.js";
import type { Connection, Route } from "./connection.js";

/** One connection per route. A failure is remembered too, so that an absent host costs one time-out in a run. */
export class ConnectionPool {
  private readonly connections = new Map<string, Promise<Connection>>();

  readonly connect = (route: Route): Promise<Connection> => {
    const key = canonical(route);
    const connection = this.connections.get(key) ?? connect(route);
    this.connections.set(key, connection);
    return connection;
  };

  async close(): Promise<void> {
    for (const settled of await Promise.allSettled(this.connections.values())) {
      if (settled.status === "fulfilled") settled.value.close();
    }
  }
}
