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
/** A gateway has logged something by then. */
const firstLineSeconds = 60;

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

  const ofServer = events.filter(
    (event) => event.kind.startsWith("mcp-") && event.name === name && event.at >= startedAt,
  );
  // A `hermes` command connects for itself, perhaps with another PATH, and logs its failure in the same file.
  const hasConnected = ofServer.some(({ kind }) => kind === "mcp-up");
  const last = ofServer.findLast(({ kind, at }) =>
    kind === "mcp-retry" ? now - at > retrySeconds : kind !== "mcp-down" || !hasConnected,
  );
  if (!last) return [{ name, state: "unknown" }, []];
  if (last.kind === "mcp-up" || last.kind === "mcp-retry") return [{ name, state: "ok" }, []];

  const isLost = last.kind === "mcp-lost";
  const cause = causes[last.code ?? 0] ?? (isLost ? "Hermes lost its connection" : "Hermes could not connect to it");
  const isCertain = completeSince <= (isLost ? last.at : startedAt + firstLineSeconds);
  return isCertain
    ? found("failed", cause)
    : found("unknown", `${cause}, and the log does not show whether it is connected now`);
}
