import type { AgentStatus, Concern } from "../agent-status.js";
import type { Log } from "./log-events.js";

export interface McpServer {
  name: string;
  declared: boolean;
  /** Its command, if that is a path at which there is no program. */
  missingCommand?: string;
}

type McpStatus = AgentStatus["mcpServers"][number];

/** Hermes 0.19 logs that it tries again, and not that this worked. By now it would have logged another failure. */
const retrySeconds = 5 * 60;

const causes: Record<number, string> = { 127: "its command was not found", 401: "it rejected its credentials" };

/** `startedAt` is when the gateway started, which is when it connects to its servers. */
export function judgeMcpServer(
  { name, declared, missingCommand }: McpServer,
  { events, completeSince }: Log,
  { startedAt, now }: { startedAt: number; now: number },
): [McpStatus, Concern[]] {
  const found = (state: McpStatus["state"], error: string): [McpStatus, Concern[]] => {
    const level = state === "unknown" ? state : declared ? "failing" : "warning";
    return [{ name, state, error }, [{ topic: "mcp", level, text: `MCP server ${name} failed: ${error}` }]];
  };
  if (missingCommand) return found("failed", `its command ${missingCommand} does not exist, or cannot be run`);

  const last = events.findLast(
    (event) =>
      event.kind.startsWith("mcp-") &&
      event.name === name &&
      event.at >= startedAt &&
      (event.kind !== "mcp-retry" || now - event.at > retrySeconds),
  );
  if (last?.kind !== "mcp-down") return [{ name, state: last ? "ok" : "unknown" }, []];
  const cause = causes[last.code ?? 0] ?? "Hermes could not connect to it";
  if (last.at >= completeSince) return found("failed", cause);
  return found("unknown", `${cause}, and the log does not show whether it has connected since`);
}
