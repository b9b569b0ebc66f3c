import type { Host } from "../../../src/converge/index.js";
import { DeadlineError } from "../../../src/errors.js";
import type { DeclaredAgent } from "../../agents/declared.js";
import { asAgent, hermesCommand } from "../../agents/host/turn-command.js";

const withinSeconds = 180;
const mostBytes = 1024 * 1024;

/** Has Hermes connect to one MCP server and list its tools. Returns what went wrong, redacted, if anything did. */
export async function mcpServerProblem(host: Host, agent: DeclaredAgent, name: string): Promise<string | undefined> {
  const command = hermesCommand(host, agent, ["mcp", "test", name], { variables: { NO_COLOR: "1" } });
  const script = `${asAgent(host, agent, command)} 2>&1 | tail -c ${mostBytes}`;
  try {
    const output = await host.run(`starting the MCP server ${name}`, script, { timeoutMs: withinSeconds * 1000 });
    // 0.19 exits 0 either way.
    if (/^\W*Tools discovered: \d+/m.test(output)) return undefined;
    // Earlier lines show both ends of each secret header.
    const said = host.redactor.text(output).trim();
    return (
      (/Connection failed \(.*?\): (.*)/.exec(said)?.[1] ?? said.split("\n").at(-1)!).trim().slice(0, 500) ||
      "it gave no reason"
    );
  } catch (error) {
    if (error instanceof DeadlineError) return `it did not connect within ${withinSeconds}s`;
    throw error;
  }
}
