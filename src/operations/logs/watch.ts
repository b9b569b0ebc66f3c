import type { Host, Target } from "../../converge/index.js";
import { ConnectionPool } from "../../ssh/pool.js";
import { statusOfError } from "../host-status.js";
import { reach } from "../reach.js";
import { readLogs, type LogLine } from "./read.js";
import type { Source } from "./sources.js";

/** One host's logs, read a piece at a time. After a lost connection it takes up where it left off. */
export class LogWatch {
  /** Why the last reading was not whole. */
  problem?: string;
  private pool = new ConnectionPool();
  private host?: Host;
  isAway = false;
  private hasRead = false;

  constructor(
    readonly target: Target,
    readonly sources: Source[],
    private readonly root: string,
  ) {}

  get isConnected(): boolean {
    return this.host !== undefined;
  }

  /** The last `count` lines at first, and from then on every new one. It never throws. */
  async next(count: number): Promise<LogLine[]> {
    try {
      this.host ??= await reach(this.target, { root: this.root, connect: this.pool.connect });
      const { lines, unread } = await readLogs(this.host, this.sources, count);
      this.problem = unread.length > 0 ? `could not read ${unread.join(", or ")}` : undefined;
      const wanted = this.hasRead ? lines : lines.slice(-count);
      this.hasRead = true;
      return wanted;
    } catch (error) {
      const { status, problem = status } = statusOfError(this.target, this.host?.redacted(error) ?? error, "failed");
      [this.isAway, this.problem] = [status === "away", problem];
      await this.close();
      return [];
    }
  }

  async close(): Promise<void> {
    const { pool } = this;
    [this.pool, this.host] = [new ConnectionPool(), undefined];
    await pool.close();
  }
}
